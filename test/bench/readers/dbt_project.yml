name: readers
profile: scratch
