"""onnxruntime's real CUDA provider, on a GPU that computes nothing: all but the numbers can be checked there."""

import pytest

DOCTOR = "from mistream.cli.commands.doctor import doctor; doctor([])"
TURN = "Turn('What brings you here?', role='counselor')"
# What a graph can hold. Allocating or waiting would end a capture, and a copy from the host would go stale.
CAPTURABLE = ("__cuda", "cudaLaunchKernel", "cublas", "cudaGetLastError", "cudaMemcpyAsyncOnDevice", "cudaSetDevice")


def names(calls):
    return [call.name for call in calls]


def test_cuda_takes_every_node_of_the_encoder_and_captures_each_shape(on_idle_gpu):
    printed, calls = on_idle_gpu(DOCTOR)
    assert "encoder.half.onnx on cuda (every node, as CUDA graphs)" in printed
    assert names(calls).count("cudaStreamBeginCapture") == 12
    captured = {call.name for call in calls if call.capturing}
    assert "cublasGemmEx" in captured
    assert {name for name in captured if not name.startswith(CAPTURABLE)} == set()


@pytest.mark.parametrize(("turns", "launches"), [(1, 1), (64, 1), (130, 3)])
def test_turns_replay_a_graph_and_allocate_nothing(on_idle_gpu, turns, launches):
    _, calls = on_idle_gpu(
        "import ctypes; mark = ctypes.CDLL('libcuda.so.1').called\n"
        f"engine = Engine(threads=1); mark(b'mark'); engine.feed([{TURN}] * {turns}); mark(b'mark')"
    )
    made = " ".join(names(calls)).split("mark")[1].split()
    assert made.count("cudaGraphLaunch") == launches
    assert not [name for name in made if "Kernel" in name or "Malloc" in name or "cublas" in name]


def test_an_engine_cannot_disturb_the_capture_of_another(on_idle_gpu):
    _, calls = on_idle_gpu(f"engines = [Engine(), Engine()]; [engine.feed({TURN}) for engine in engines]")
    assert len({call.thread for call in calls if call.name in ("cudaStreamBeginCapture", "cudaGraphLaunch")}) == 1


def test_its_wrong_results_are_noticed(on_idle_gpu):
    printed, _ = on_idle_gpu(DOCTOR, checked=True)
    assert "cpu (not CUDA: the GPU's results differ from the CPU's" in printed
    assert "encoder.int8.onnx on cpu" in printed


def test_a_gpu_that_cannot_capture_still_runs_every_node(on_idle_gpu):
    printed, _ = on_idle_gpu(DOCTOR, refusing="cudaStreamBeginCapture")
    assert "encoder.float.onnx on cuda (every node)" in printed


@pytest.mark.parametrize(
    ("call", "cause"), [("cudaSetDevice", "CUDA failure 2: out of memory"), ("cudaMalloc", "Failed to allocate memory")]
)
def test_a_full_gpu_is_named_as_the_cause(on_idle_gpu, call, cause):
    printed, _ = on_idle_gpu(DOCTOR, refusing=call)
    assert f"cpu (not CUDA: the CUDA provider failed ({cause}); " in printed


@pytest.mark.parametrize("head", ["tagger", "empathy", "humor"])
def test_a_plugins_graph_can_be_placed_on_it(on_idle_gpu, head):
    printed, _ = on_idle_gpu(
        f"engine = Engine(); path = engine.bundle.file('{head}.onnx'); graph = engine.runtime.load(path, path)\n"
        "print(graph.device, graph.detail)"
    )
    assert printed.startswith("cuda ")
