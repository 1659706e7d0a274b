"""Maps a model with one input and one output over the rows of a .npy file, on a Dask cluster."""

import argparse

import numpy as np
from dask.distributed import Client, progress

import flexlite


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("inputs")
    parser.add_argument("outputs")
    parser.add_argument("--batch", type=int, default=256, help="rows in each call")
    cluster = parser.add_mutually_exclusive_group()
    cluster.add_argument("--scheduler", help="the address of a running cluster")
    cluster.add_argument("--workers", type=int, help="processes of a local one")
    options = parser.parse_args()

    model = flexlite.Model(options.model)
    rows = np.load(options.inputs)
    batches = np.split(rows, range(options.batch, len(rows), options.batch))
    local = {"n_workers": options.workers, "threads_per_worker": 1, "dashboard_address": None}
    with Client(options.scheduler, **({} if options.scheduler else local)) as client:
        # Each worker gets the model once, and keeps it loaded.
        [shared] = client.scatter([model], broadcast=True)
        futures = [client.submit(flexlite.Model.__call__, shared, batch) for batch in batches]
        progress(futures)
        np.save(options.outputs, np.concatenate(client.gather(futures)))


if __name__ == "__main__":
    main()
