name: macros
profile: scratch
