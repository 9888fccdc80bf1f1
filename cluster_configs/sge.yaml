# paraos learn data.csv --cluster sge.yaml --store /scratch/me/run1
# Add --dry-run to see the job script.
version: 1
jobs: 4                       # kept running: a lost job is replaced

jobqueue:
  sge:                        # the settings of dask_jobqueue.SGECluster, for one job
    cores: 8
    memory: 16GB
    walltime: "04:00:00"      # keep the quotes; the run may outlast it
    # Grid Engine takes neither cores nor memory from the lines above. Ask in your site's own words:
    job-extra-directives: ["-pe smp 8", "-S /bin/bash"]    # `qconf -spl` lists the environments
    resource-spec: mem_free=2G                             # for each slot
    # queue: all.q
    # project: my-project
    # interface: ib0          # a network that the login and compute nodes share
    # job-script-prologue: ["module load python"]
