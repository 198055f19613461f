"""Run `grader batch`, with this script's arguments, on Slurm. docs/cluster.md explains it."""

import os
import subprocess
import sys

from dask_jobqueue import SLURMCluster

with SLURMCluster(
    queue="short",
    cores=8,
    processes=1,
    memory="8GB",
    walltime="00:30:00",
    interface="ib0",
    security=True,  # TLS, with certificates made for this run; needs `cryptography`
    shared_temp_directory="~",
    scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
) as cluster:
    cluster.scale(jobs=4)
    tls = cluster.security
    os.environ["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"] = tls.tls_ca_file
    os.environ["DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT"] = tls.tls_client_cert
    os.environ["DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY"] = tls.tls_client_key
    batch = [sys.executable, "-m", "grader", "batch", *sys.argv[1:]]
    sys.exit(subprocess.call([*batch, "--cluster", cluster.scheduler_address]))
