name: snapshots
profile: scratch
