#!/usr/bin/env bash
# Runs the driver as a job, for sites that allow no long process on a login node:
#     sbatch driver.sbatch data.csv --score bdeu --cluster slurm.yaml --store /scratch/me/run1 -o network.json
# The driver submits the workers' jobs. If it is pre-empted or runs out of time, the same command resumes.
#SBATCH --job-name=paraos-driver
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=2-00:00:00
#SBATCH --requeue
#SBATCH --signal=B:TERM@60

# Make `paraos` available here, for example: source ~/paraos-dask/.venv/bin/activate

# The workers' jobs must not inherit this job's memory request.
unset SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU

# With exec, the signal reaches paraos, which cancels the workers' jobs.
exec paraos learn "$@"
