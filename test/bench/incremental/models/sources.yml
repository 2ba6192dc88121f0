sources:
  - name: raw
    tables:
      - name: orders
        config: {event_time: placed_at}
