name: snapshots
profile: bench
