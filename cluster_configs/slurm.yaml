# paraos learn data.csv --cluster slurm.yaml --store /scratch/me/run1
# Add --dry-run to see the job script.
version: 1
jobs: 4                       # kept running: a lost job is replaced

jobqueue:
  slurm:                      # the settings of dask_jobqueue.SLURMCluster, for one job
    cores: 8
    memory: 16GB
    walltime: "04:00:00"      # keep the quotes; the run may outlast it
    # queue: compute          # the partition
    # account: my-project
    # interface: ib0          # a network that the login and compute nodes share
    # job-script-prologue: ["module load python"]
    # job-extra-directives: ["--qos=normal"]
