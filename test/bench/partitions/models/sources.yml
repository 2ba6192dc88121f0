sources:
  - name: raw
    tables:
      - name: events
        config: {event_time: happened_on}
