"""Trains on two ranks, each in its own network namespace, joined by a link of limited rate.

Start it through scripts/benchmark-cluster, which gives it an empty namespace to work in.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LINK = "wire"

# Left alone, MPICH sees that both ranks share a host, and bypasses the link.
OVER_THE_LINK = {
    "MPIR_CVAR_NOLOCAL": "1",
    "UCX_TLS": "tcp",
    "UCX_NET_DEVICES": LINK,
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": LINK,
}

# MPICH looks for devices in /sys, which shows those of the namespace that mounted it.
WITH_OWN_SYS = ["unshare", "--mount", "sh", "-c", 'mount -t sysfs sysfs /sys && exec "$@"', "sh"]

VARIANTS = {
    "none": ["cluster.policy=none", "cache.policy=none"],
    "vip": ["cache.policy=none"],
    "belady": ["cluster.policy=none", "io.strategy=packed"],
    "vip+belady": ["io.strategy=packed"],
    "auto": [],
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark-cluster", description=__doc__)
    parser.add_argument("dataset", type=Path, help="a dataset in two parts")
    parser.add_argument("--ginex", required=True, help="the program to time")
    parser.add_argument("--rate", default="1gbit", help="each way, as tc spells it (default 1gbit)")
    parser.add_argument("--memory", default="2GiB", help="for each rank (default 2GiB)")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    return parser.parse_args()


@contextmanager
def second_namespace(rate: str) -> Iterator[list[str]]:
    """Joins this namespace to a new one, and yields the words that start a command there."""
    holder = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        process.stdout.readline()
        there = ["nsenter", "--net", "--target", str(process.pid)]
        pair = f"ip link add {LINK} type veth peer name {LINK} netns {process.pid}"
        subprocess.run(pair.split(), check=True)
        for host, prefix in enumerate([[], there], start=1):
            for line in (
                "ip link set lo up",
                f"ip address add 192.0.2.{host}/24 dev {LINK}",
                f"ip link set {LINK} up",
                f"tc qdisc add dev {LINK} root tbf rate {rate} burst 512kb latency 20ms",
            ):
                subprocess.run(prefix + line.split(), check=True)
        # The kernel takes up to a second to call a link running, and until then MPI passes it over.
        for prefix in ([], there):
            show = [*prefix, "ip", "-json", "link", "show", LINK]
            while json.loads(subprocess.check_output(show))[0]["operstate"] != "UP":
                time.sleep(0.1)
        yield there


def link_bytes() -> int:
    """What the link has carried so far, both ways together."""
    shown = subprocess.check_output(["ip", "-json", "-statistics", "link", "show", LINK])
    counters = json.loads(shown)[0]["stats64"]
    return int(counters["rx"]["bytes"] + counters["tx"]["bytes"])


def measure(name: str, options: argparse.Namespace, there: list[str]) -> list[float]:
    """Prints a line of the table, and returns the epochs' losses."""
    with tempfile.TemporaryDirectory(dir=options.dataset.parent) as work:
        config = Path(work, "config.json")
        settings = {
            "dataset": str(options.dataset),
            "output": f"{work}/run",
            "memory": options.memory,
            "sampling": {"batch_size": 1000},
            "train": {"epochs": options.epochs, "eval_every": 0, "standardize": False},
        }
        config.write_text(json.dumps(settings))
        rank = [*WITH_OWN_SYS, options.ginex, "train", str(config), "--json"]
        rank += [word for setting in VARIANTS[name] + options.set for word in ("--set", setting)]
        launcher = ["mpiexec", "-launcher", "fork", "-hosts", "127.0.0.1"]
        command = [*launcher, "-n", "1", *rank, ":", "-n", "1", *there, *rank]
        before, start = link_bytes(), time.monotonic()
        summary = json.loads(subprocess.check_output(command, env=os.environ | OVER_THE_LINK))
        seconds, carried = time.monotonic() - start, link_bytes() - before

    epochs = summary["epochs"]
    steps = sum(epoch["batches"] for epoch in epochs)
    remote = sum(epoch["io"]["rows_remote"] for epoch in epochs)
    if carried < remote:
        sys.exit(f"The link carried only {carried} bytes, so MPI found a way around it.")
    waits = [epoch["stage_seconds"]["wait"] / epoch["seconds"] for epoch in epochs]
    cells = [
        name,
        summary["used"]["strategy"],
        f"{seconds / steps:.2f}",
        f"{remote // steps:,}",
        f"{carried / steps / 1e6:.1f}",
        ", ".join(f"{wait:.0%}" for wait in waits),
        f"{summary['peak_memory'] / 2**30:.2f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return [epoch["loss"] for epoch in epochs]


def main() -> None:
    options = parse_options()
    if subprocess.check_output(["ip", "link", "show", "up"]):
        sys.exit("This is not an empty network namespace. Run scripts/benchmark-cluster.")
    print(
        "| Variant | Strategy | Seconds a step | Remote rows a step | MB on the link a step "
        "| Waiting, by epoch | Peak GiB |\n|---|---|---|---|---|---|---|"
    )
    with second_namespace(options.rate) as there:
        losses = [measure(name, options, there) for name in options.variants]
    if any(other != losses[0] for other in losses):
        sys.exit("The variants' losses differ.")


if __name__ == "__main__":
    main()
