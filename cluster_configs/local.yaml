# paraos learn data.csv --cluster local.yaml
# Worker processes on this machine, one core each: the same as --workers 2.
version: 1
workers: 2
