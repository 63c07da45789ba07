"""Image batches and bearing studies on a real dask cluster on loopback."""

import json
import subprocess
import sys
import time
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from click.testing import CliRunner
from distributed import Client
from numpy.testing import assert_array_equal
from PIL import Image

from leastwise.bearing import JournalBearing, RigidRotor, tolerance_study
from leastwise.cli import main
from tests.inspection import scenes

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PUMP = Path(__file__).parents[1] / "examples" / "pump.toml"


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, *arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            *LOOPBACK,
            "--scheduler-file",
            "address.json",
        ]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def add_worker(self):
        wanted = len(self.client.nthreads()) + 1
        worker = self.start("worker", "--nthreads", "1", "--no-nanny")
        self.client.wait_for_workers(wanted, timeout=120)
        return worker


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start("scheduler", "--port", "0")
        address = str(cluster.folder / "address.json")
        with Client(scheduler_file=address, set_as_default=False, timeout=120) as cluster.client:
            cluster.add_worker()
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


class LosesAWorker(Executor):
    """The cluster's executor, but a new worker is killed once it has been given a job."""

    def __init__(self, cluster):
        self.client, survivors = cluster.client, set(cluster.client.nthreads())
        self.victim = cluster.add_worker()
        (self.address,) = set(self.client.nthreads()) - survivors
        self.executor = self.client.get_executor(pure=False)

    def submit(self, *job):
        future = self.executor.submit(*job)
        time.sleep(0.002)
        if self.victim.poll() is None and self.client.processing().get(self.address):
            self.victim.kill()
            self.victim.wait()
        return future


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    for number in range(4):
        Image.fromarray(scenes.photograph(scenes.bracket(9 * number, number), seed=0)).save(
            folder / f"{number}.bmp"
        )
    return scenes.load(folder, scenes.BRACKET), folder


def test_images_survive_the_loss_of_a_worker(cluster, job):
    recipe, folder = job
    paths, executor = 20 * sorted(folder.glob("*.bmp")), LosesAWorker(cluster)
    remote = [report.values for report in recipe.run_files(paths, executor=executor)]
    assert executor.victim.poll() is not None
    assert remote == [report.values for report in recipe.run_files(paths)]


def test_a_study_survives_the_loss_of_a_worker(cluster):
    bearing = JournalBearing(length=0.03, diameter=0.06, radial_clearance=5e-5, viscosity=0.015)
    rotor, executor = RigidRotor(bearing, mass_per_bearing=40.0), LosesAWorker(cluster)
    options = {"radial_clearance": (4e-5, 6e-5), "samples": 60}
    remote = tolerance_study(rotor, executor=executor, **options)
    assert executor.victim.poll() is not None
    assert_array_equal(remote.speed, tolerance_study(rotor, **options).speed)


def test_the_commands_take_a_scheduler(cluster, job):
    _, folder = job
    for command in (
        ["measure", folder / "recipe.toml", folder],
        ["bearing", "curve", PUMP],
        ["bearing", "study", PUMP],
    ):
        arguments = [*map(str, command), "--json"]
        local = CliRunner().invoke(main, arguments)
        remote = CliRunner().invoke(
            main, [*arguments, "--scheduler", cluster.client.scheduler.address]
        )
        assert (remote.exit_code, json.loads(remote.stdout)) == (0, json.loads(local.stdout))


def test_any_executor_serves(job):
    recipe, folder = job
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert all(
            report.passed for report in recipe.run_files(folder.glob("*.bmp"), executor=executor)
        )


def test_a_command_says_that_it_waits_and_ends_with_its_scheduler(job, tmp_path):
    _, folder = job
    own, address = Cluster(tmp_path), tmp_path / "address.json"
    try:
        scheduler = own.start("scheduler", "--port", "0")
        with Client(scheduler_file=str(address), set_as_default=False, timeout=120) as client:
            option = ["--scheduler", client.scheduler.address]
        command = [sys.executable, "-m", "leastwise", "measure", folder / "recipe.toml"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        own.processes.append(
            run := subprocess.Popen([*command, *3000 * [folder / "0.bmp"], *option], **pipes)
        )
        assert "Waiting for workers" in run.stderr.readline()
        own.start("worker", "--nthreads", "1", "--no-nanny")
        assert "pass" in [run.stdout.readline() for _ in range(2)][1]
        scheduler.kill()
        (said,) = run.communicate(timeout=120)[1].splitlines()
        assert said.endswith("is gone")
        assert run.returncode == 2
    finally:
        for process in own.processes:
            process.kill()
            process.wait()
