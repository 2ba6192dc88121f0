sources:
  - name: raw
    tables: [{name: feed_0}, {name: feed_1}, {name: feed_2}]
