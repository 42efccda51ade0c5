import json
import os
import re
import signal
import socket
import time

import numpy as np
import pytest

import rsajax

TINY = (
    *("--data=demo", "--seeds=3", "--notest", "--beam_size=2"),
    *("--listener_epochs=2", "--speaker_epochs=1", "--listener_width=16", "--speaker_width=16"),
)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def first_losses(workdir):
    curves = json.loads((workdir / "curves.json").read_text())
    return [seed["train_loss"][0] for seed in (*curves["listeners"][0], *curves["speaker"])]


def wait_for(process, folder, pattern):
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, launcher):
    folder = tmp_path_factory.mktemp("train")
    output = launcher(folder)("train", *TINY, "--cpu_devices=2")
    (workdir,) = (folder / "runs").iterdir()
    return workdir, output


def test_a_run_is_named_for_its_settings_and_says_that_it_is_simulated(finished):
    workdir, output = finished
    assert workdir.name.startswith("base_clamped-demo-beam_size_2-")
    assert "SIMULATED" in output
    assert "close" in output
    results = json.loads((workdir / "results.json").read_text())
    assert "test" not in results
    assert [len(results["dev"][agent]["accuracy"]) for agent in ("l0", "l2", "joint")] == [3, 3, 3]
    assert json.loads((workdir / "experiment.json").read_text())["format"] == 2


def test_the_same_command_says_finished_and_another_is_refused(finished, launch):
    workdir, _ = finished
    before = snapshot(workdir)
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}  # which cannot print the table's ±
    assert "already finished" in launch("train", *TINY, f"--workdir={workdir}", env=ascii_only)
    message = launch.error("train", *TINY, "--model=base", f"--workdir={workdir}")
    assert "another experiment (model: base_clamped there, base here" in message
    assert snapshot(workdir) == before


@pytest.mark.parametrize(
    ("flag", "remedy"),
    [
        ("--model=bass", "choose from base, base_clamped"),
        ("--seeds=ten", "write --seeds=N"),
        ("--seeds=0", "from 1 to"),
        ("--seads=2", "Did you mean: seeds"),
        ("base", "--name=value"),
        ("--data=nowhere.csv", "monroe, demo"),
        ("--flagfile=nowhere.flags", "see --help"),
    ],
)
def test_a_bad_flag_gets_a_remedy_and_writes_nothing(call, flag, remedy):
    assert remedy in call.error("train", flag)
    assert not any(call.folder.iterdir())


def test_a_job_named_in_part_gets_a_remedy_and_writes_nothing(launch):
    assert "Give all of --coordinator" in launch.error("train", "--processes=2")
    assert not any(launch.folder.iterdir())


def test_a_folder_of_other_files_is_left_alone(call):
    (call.folder / "results.json").write_text("mine")
    assert "holds other files" in call.error("train", *TINY, "--workdir=.")
    assert [path.name for path in call.folder.iterdir()] == ["results.json"]


def test_help_lists_the_models_and_flags(call):
    page = call("train", "--help")
    assert all(word in page for word in ("applied_max", "--listener_epochs=N", "--[no]test"))


def test_a_run_survives_signals_a_rival_and_a_full_disk(finished, launch):
    flags, workdir = (*TINY, "--cpu_devices=2", "--workdir=run"), launch.folder / "run"

    no_room = "sh", "-c", 'ulimit -f 100 && exec "$@"', "sh"
    assert re.search("Cannot write .*npz", launch.error("train", *flags, through=no_room))
    for sent, moment in [
        (signal.SIGKILL, "listeners/*/seed_1/weights*"),  # which is during that save
        (signal.SIGTERM, "speakers/*/seed_0/weights"),
        (signal.SIGINT, "predictions/*.npz"),
    ]:
        process = launch.start("train", *flags)
        wait_for(process, workdir, moment)
        if sent == signal.SIGTERM:
            process.send_signal(signal.SIGSTOP)
            assert "Another process is working" in launch.error("train", *flags)
            process.send_signal(signal.SIGCONT)
        process.send_signal(sent)
        _, log = process.communicate()
        if sent != signal.SIGKILL:
            assert (process.returncode, "Traceback" in log) == (128 + sent, False)
        else:  # the next thing to be written is a listener
            assert re.search("Cannot .*weights", launch.error("train", *flags, through=no_room))
    launch("train", *flags)
    for name in ("results.json", "curves.json"):
        assert (workdir / name).read_text() == (finished[0] / name).read_text()


@pytest.mark.long
def test_a_run_moves_to_another_number_of_devices(finished, launch):
    workdir = launch.folder / "run"
    process = launch.start("train", *TINY, "--workdir=run", "--cpu_devices=2")
    wait_for(process, workdir, "listeners/*/seed_0/weights")
    process.kill()
    process.communicate()
    launch("train", *TINY, "--workdir=run", "--cpu_devices=4")
    np.testing.assert_allclose(first_losses(workdir), first_losses(finished[0]), rtol=1e-4)
    assert rsajax.load(workdir, seed=2).listen("blue", ["blue", "red"]).sum() == pytest.approx(1)


@pytest.mark.long
def test_two_processes_share_a_run_and_notice_a_death(finished, launch):
    def start_pair():
        with socket.create_server(("127.0.0.1", 0)) as free:
            job = f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--processes=2"
        flags = *TINY, *job, "--workdir=run", "--distributed", "--cpu_devices=1"
        return [launch.start("train", *flags, f"--process_index={index}") for index in (0, 1)]

    leader, follower = start_pair()
    wait_for(follower, launch.folder / "run", "vocabulary.json")
    follower.kill()
    follower.communicate()
    _, log = leader.communicate(timeout=120)
    assert leader.returncode != 0
    # JAX's own thread learns of the death at the same moment, and sometimes ends the process first.
    assert "Another process of this job has stopped" in log or "Terminating process because" in log
    for process in start_pair():
        _, log = process.communicate(timeout=300)
        assert process.returncode == 0, log
    losses = first_losses(launch.folder / "run")
    np.testing.assert_allclose(losses, first_losses(finished[0]), rtol=1e-4)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--glove=nowhere.txt", "Cannot read"),
        ("--listener_pretrained=.", "config.json"),
    ],
)
def test_a_wrong_source_of_weights_claims_no_workdir(call, flag, cause):
    assert cause in call.error("train", "--data=demo", "--workdir=run", flag)
    assert not any(call.folder.iterdir())


def test_a_flag_that_would_do_nothing_is_refused(call):
    assert "Only adamw" in call.error("train", "--data=demo", "--speaker_weight_decay=0.1")
    assert "Only rounds of colors" in call.error("train", "--data=nicknames", "--listener_echoes=1")
    assert not any(call.folder.iterdir())
