"""Limits on memory and cores, in folders laid out like Linux's."""

import os
from types import SimpleNamespace

import psutil
import pytest

from textcat.runtime import cgroups
from textcat.runtime.memory import available_memory
from textcat.runtime.threads import available_threads

MB, FREE, CORES = 10**6, 50_000, 16
UNLIMITED = 9223372036854771712
OTHER_MOUNTS = "21 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n22 21 0:5 / /a\\040b rw - tmpfs  rw\n"
SERVICE = "/system.slice/text\\x2dcat.service"


def second(path):
    mount = "30 21 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
    return {"/proc/self/cgroup": f"0::{path}\n", "/proc/self/mountinfo": OTHER_MOUNTS + mount}


def first(path, top="/"):
    """With version 2 mounted beside it, as systemd has it."""
    names, top = ["cpuset", "cpu,cpuacct", "memory"], top.replace("\\", "\\134")
    mounts = ["30 21 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"]
    mounts += [f"31 21 0:27 {top} /sys/fs/cgroup/{n} ro - cgroup cgroup rw,{n}\n" for n in names]
    return {
        "/proc/self/cgroup": "".join(f"3:{name}:{path}\n" for name in names) + "0::/\n",
        "/proc/self/mountinfo": OTHER_MOUNTS + "".join(mounts),
    }


def second_group(path, *, limit=None, held=100, quota="max"):
    return {
        f"{path}/memory.max": limit * MB if limit else "max",
        f"{path}/memory.stat": f"anon {(held - 10) * MB}\nfile {700 * MB}\nshmem {10 * MB}",
        f"{path}/cpu.max": f"{quota} 100000",
    }


def first_group(path, *, limit=None, inherited=None, held=100, quota=-1):
    own, least = (each * MB if each else UNLIMITED for each in (limit, limit or inherited))
    return {
        f"memory{path}/memory.limit_in_bytes": own,
        f"memory{path}/memory.stat": f"rss 4096\nshmem 4096\nhierarchical_memory_limit {least}\n"
        f"total_cache {700 * MB}\ntotal_rss {(held - 10) * MB}\ntotal_shmem {10 * MB}",
        f"cpu,cpuacct{path}/cpu.cfs_quota_us": quota,
        f"cpu,cpuacct{path}/cpu.cfs_period_us": 100000,
    }


def under(files):
    return {f"/sys/fs/cgroup/{name}": f"{content}\n" for name, content in files.items()}


LAYOUTS = {
    "no control groups": ({}, {}, FREE, CORES),
    "2: no limit": (second(SERVICE), second_group(SERVICE), FREE, CORES),
    "2: a container": (second("/"), second_group("", limit=1000, quota=150000), 900, 2),
    "2: a service": (second(SERVICE), second_group(SERVICE, limit=1000, quota=20000), 900, 1),
    "2: a slice that others fill": (
        second(SERVICE),
        second_group(SERVICE, limit=1000, quota=800000)
        | second_group("/system.slice", limit=2000, held=1700, quota=300000),
        300,
        3,
    ),
    "2: no controllers of its own": (
        second(f"{SERVICE}/child"),
        second_group("/system.slice", limit=1000, quota=300000),
        900,
        3,
    ),
    "2: over the limit": (second("/"), second_group("", limit=50), 0, CORES),
    "2: above the machine": (second("/"), second_group("", limit=10**6, quota=10**7), FREE, CORES),
    "2: another's group": (second("/../other"), second_group("", limit=1000), FREE, CORES),
    "1: no limit": (first(SERVICE), first_group(SERVICE) | first_group(""), FREE, CORES),
    "1: a container": (
        first(SERVICE, top=SERVICE),
        first_group("", limit=1000, quota=150000),
        900,
        2,
    ),
    "1: an unseen ancestor": (
        first("/pod/one", top="/pod/one"),
        first_group("", inherited=1000),
        900,
        CORES,
    ),
    "1: a slice that others fill": (
        first(SERVICE),
        first_group(SERVICE, inherited=2000)
        | first_group("/system.slice", limit=2000, held=1700, quota=300000),
        300,
        3,
    ),
    "1: no usage": (first("/"), {"memory/memory.limit_in_bytes": 1000 * MB}, 1000, CORES),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_tightest_limit_is_found(tmp_path, monkeypatch, layout):
    process, groups, megabytes, threads = LAYOUTS[layout]
    for name, content in (process | under(groups)).items():
        (path := tmp_path / name.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    machine = SimpleNamespace(total=64_000 * MB, available=FREE * MB)
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(CORES), raising=False)
    assert (available_memory(), available_threads()) == (megabytes * MB, threads)
