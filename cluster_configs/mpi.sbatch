#!/usr/bin/env bash
# Runs everything in one MPI job. Two ranks schedule and drive; the rest are workers.
#     sbatch mpi.sbatch data.csv --score bdeu --store /scratch/me/run1 -o network.json
# One lost rank ends the job, and the same command resumes. Add --interface ib0 to choose the network.
#SBATCH --job-name=paraos-mpi
#SBATCH --ntasks=34
#SBATCH --cpus-per-task=1
#SBATCH --mem-per-cpu=2G
#SBATCH --time=12:00:00
#SBATCH --requeue

# Load your site's MPI and make `paraos` available here, for example:
# module load openmpi && source ~/paraos-dask/.venv/bin/activate

export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1

# If every rank reports that it is alone, set SLURM_MPI_TYPE to a plugin from `srun --mpi=list`.
# Under PBS or Grid Engine, use mpirun in place of srun.
srun --kill-on-bad-exit paraos learn --mpi "$@"
