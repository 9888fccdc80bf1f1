# paraos learn data.csv --cluster pbs.yaml --store /scratch/me/run1
# Add --dry-run to see the job script.
version: 1
jobs: 4                       # kept running: a lost job is replaced

jobqueue:
  pbs:                        # the settings of dask_jobqueue.PBSCluster, for one job
    cores: 8
    memory: 16GB
    walltime: "04:00:00"      # keep the quotes; the run may outlast it
    # queue: workq
    # account: my-project
    # resource-spec: nodes=1:ppn=8,mem=16gb    # for Torque; the default suits PBS Pro and OpenPBS
    # interface: ib0          # a network that the login and compute nodes share
    # job-script-prologue: ["module load python"]
