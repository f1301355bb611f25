"""The pytest plugin, by a dry run."""

TESTS = """
import pytest, torch

@pytest.fixture
def model():
    return torch.nn.Linear(8192, 8192).cuda()

@pytest.mark.gpu_memory("400MiB")
def test_forward(model):
    model(torch.randn(8, 8192, device="cuda"))

@pytest.mark.gpu_memory("400MiB")
def test_training(model):
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(5):
        model(torch.randn(8, 8192, device="cuda")).sum().backward()
        optimizer.step()

@pytest.mark.gpu_memory("1MiB")
def test_own_failure(model):
    raise KeyError("its own")

@pytest.mark.gpu_memory("lots")
def test_bad_limit():
    pass

@pytest.mark.gpu_memory
def test_no_limit():
    pass

@pytest.mark.gpu_memory("1MiB")
def test_on_the_host():
    torch.ones(1 << 20, device="cpu")

def test_unmarked():
    assert torch.cuda.get_device_name is not None and type(torch.empty(1 << 28)) is torch.Tensor
"""


def test_a_test_that_needs_more_fails_and_names_its_sites(pytester):
    pytester.makepyfile(test_memory=TESTS)
    result = pytester.runpytest_inprocess("-p", "allocsim.pytest_plugin", "--strict-markers", "--gpu-memory=dry")
    result.assert_outcomes(passed=2, failed=4, errors=1)
    result.stdout.fnmatch_lines([
        "*gpu_memory takes a limit*", "*_ test_training _*", "this test needs more than 400MiB of GPU memory",
        "*test_memory.py:16 (test_training)*", "*KeyError: 'its own'", "gpu_memory('lots') could not be checked*",
        "gpu_memory('1MiB') guards nothing*"])
