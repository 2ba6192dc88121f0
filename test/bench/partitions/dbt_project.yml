name: partitions
profile: scratch
