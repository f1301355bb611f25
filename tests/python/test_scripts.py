"""What real training scripts do, in a dry run."""

import contextlib
import copy
import json
import math
import threading

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention.flex_attention import flex_attention
from torch.utils.checkpoint import checkpoint

import allocsim
from models import ARCHITECTURES, llama, mlp, predict_tokens, regress, train
from traces import MIB, allocs_of, events_of, peaks_of, sizes_of, steps_of, weight_bytes


def test_a_storage_lives_as_long_as_any_view_of_it():
    with allocsim.dry_run() as recording:
        whole = torch.empty(1000, device="cuda")
        part = whole[10:20]
        del whole
        recording.mark("only the view")
        del part
        torch.cuda.empty_cache()
    assert [(event["op"], event.get("size")) for event in events_of(recording)] == [
        ("alloc", 4000), ("mark", None), ("free", None), ("trim", None)]


def test_every_way_to_say_cuda():
    host = torch.ones(2, 3)
    with allocsim.dry_run() as recording:
        made = [host.cuda(), host.cuda(0), host.to("cuda:0"), host.to(0), host.to(device=torch.device(0)),
                host.pin_memory().to("cuda", non_blocking=True), torch.zeros_like(host, device="cuda"),
                torch.tensor([[1.0] * 3] * 2, device="cuda"), torch.as_tensor(host.numpy(), device="cuda"),
                torch.randn(2, 3, device="cuda", generator=torch.Generator(device="cuda").manual_seed(1))]
        first = made[0]
        made += [host.to(first), host.type_as(first), first.new_zeros(2, 3), first.new_tensor([1.0] * 6),
                 host.to(first.device), copy.deepcopy(first), host.type(torch.cuda.FloatTensor), first.new(2, 3),
                 torch.cuda.FloatTensor(2, 3), torch.empty(2, 3, device="meta").new_empty(6, device="cuda")]
        with torch.device("cuda"):
            made += [torch.ones(6), torch.tensor([1.0] * 6)]
        thread = threading.Thread(target=lambda: made.append(host.cuda()))
        thread.start()
        thread.join()
        assert first.cuda() is first and first.to("cuda") is first
        assert {(str(tensor.device), tensor.is_cuda, tensor.is_meta) for tensor in made} == {("cuda:0", True, False)}
        assert torch.empty(9, device="meta").is_meta and not first.cpu().is_cuda
    assert sizes_of(recording) == [24] * 23


def test_all_is_put_back_afterwards():
    def state():
        return [dict(vars(owner)) for owner in (torch.Tensor, torch.cuda, torch.autograd, nn.Module, threading.Thread)]

    with allocsim.dry_run():
        pass
    before = state()
    with pytest.raises(ZeroDivisionError), allocsim.dry_run() as recording:
        kept = torch.ones(1 << 20, device="cuda")
        1 / 0
    assert state() == before
    assert sizes_of(recording) == [4 * MIB] and (kept * 2).shape == (1 << 20,)
    assert type(torch.empty(1 << 28)) is torch.Tensor and F.dropout(torch.ones(3), 0.5).shape == (3,)


def test_a_model_from_outside_is_given_back_and_counts_each_time():
    model, average = (nn.Sequential(mlp(), nn.BatchNorm1d(512)) for _ in range(2))
    optimizer = torch.optim.Adam(model.parameters())
    before = copy.deepcopy([model.state_dict(), average.state_dict()])
    cache, peaks = {}, []
    for _ in range(2):
        with allocsim.dry_run(steps=1) as recording:
            if not cache:
                cache["table"] = torch.ones(MIB, device="cuda")
            cache["table"].zero_()
            average.load_state_dict(model.half().cuda().float().state_dict())
            torch.set_default_device("cuda")
            train(model, regress, optimizer=optimizer)
        peaks.append(peaks_of(recording))
    assert peaks[0] == peaks[1] and peaks[1]["optimizer"] == pytest.approx(2 * weight_bytes(model), abs=100)
    torch.testing.assert_close([model.state_dict(), average.state_dict()], before, rtol=0, atol=0)
    assert not optimizer.state and {type(weight) for weight in model.parameters()} == {nn.Parameter}
    train(model, lambda model: model(torch.randn(4, 512)).sum(), steps=1, optimizer=optimizer)


def test_it_waits_for_an_optimizer_that_starts_late_and_counts_a_nested_step_once():
    class Derived(torch.optim.Adam):
        def step(self):
            super().step()

    with allocsim.dry_run(steps=1) as recording:
        critic, generator = mlp().cuda(), mlp().cuda()
        often, unused, seldom = (kind(model.parameters()) for kind, model in (
            (torch.optim.Adam, critic), (torch.optim.SGD, critic), (Derived, generator)))
        while True:
            train(critic, regress, steps=3, optimizer=often)
            train(generator, regress, steps=1, optimizer=seldom)
    assert (steps_of(recording), peaks_of(recording)["optimizer"]) == (4, 4 * weight_bytes(critic))


def test_doubts_about_the_figure_are_noted():
    class Gated(nn.Linear):
        def forward(self, x):
            return super().forward(x) if (x @ self.weight > 0).any() else x + self.bias

    with allocsim.dry_run(steps=1) as recording:
        nn.Linear(8, 8)(torch.ones(2, 8).cuda()).tolist()
        train(Gated(512, 512).cuda(), regress)
    for words in ("mixes tensors on the host", "first to read a number", "1.0 MiB of weights got no gradient"):
        assert words in "".join(recording.notes)


def test_an_error_that_the_program_catches_is_not_lost():
    with pytest.raises(allocsim.DataDependentError, match="caught this"), allocsim.dry_run():
        outputs = mlp().cuda()(torch.ones(4, 512).cuda())
        while True:
            with contextlib.suppress(Exception):
                outputs[outputs > 0].sum().backward()


def test_older_and_rarer_idioms():
    class Image(torch.Tensor):
        pass

    with allocsim.dry_run(steps=1) as recording:
        assert isinstance(torch.ones(3).as_subclass(Image).cuda(), Image)
        model = nn.DataParallel(mlp()).cuda()
        outputs = model(torch.ones(4, 512))
        assert torch.tensor([outputs.sum().detach(), outputs.mean().detach().cpu()]).tolist() == [1, 1]
        assert torch.bincount(outputs.argmax(1), minlength=512).shape == (512,)
        with pytest.raises(allocsim.DryRunError, match="FlexAttention"):
            flex_attention(*[outputs.view(1, 1, 4, 512)] * 3)
        torch.set_default_tensor_type("torch.cuda.FloatTensor")
        assert torch.ones(1).is_cuda
        train(model, regress)
    assert peaks_of(recording)["gradients"] == weight_bytes(model) and "caught this" in "".join(recording.notes)


def test_tied_weights_and_an_earlier_optimizer_survive_the_move():
    with allocsim.dry_run() as recording:
        model = nn.Sequential(nn.Linear(512, 512, bias=False), nn.Linear(512, 512, bias=False), nn.LayerNorm(512))
        model[1].weight = model[0].weight
        optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)
        train(model.cuda(), regress, optimizer=optimizer)
    peaks = peaks_of(recording)
    assert peaks["parameters"] == peaks["optimizer"] == peaks["gradients"] == MIB + 4096


def test_it_stops_after_its_steps_and_counts_no_accumulation():
    passes = 0
    with allocsim.dry_run(steps=2) as recording:
        model = mlp().cuda()
        optimizer = torch.optim.AdamW(model.parameters(), fused=True)
        while True:
            try:
                (regress(model) / 4).backward()
                passes += 1
                if passes % 4 == 0:
                    nn.utils.clip_grad_norm_(model.parameters(), 1.0, error_if_nonfinite=True)
                    optimizer.step()
                    optimizer.zero_grad()
            except Exception:
                pytest.fail("the stop is no Exception")
    assert (passes, steps_of(recording), peaks_of(recording)["gradients"]) == (8, 2, weight_bytes(model))


def test_blocks_have_stacks_module_paths_and_categories():
    with allocsim.dry_run() as recording:
        train(llama().cuda(), predict_tokens)
    frames = json.loads(bytes(recording).partition(b"\n")[0])["stack_frames"]
    kept = [alloc for alloc in allocs_of(recording) if alloc["tag"] == "LlamaForCausalLM.model.layers.*.mlp.up_proj"]
    assert [(alloc["size"], alloc["category"]) for alloc in kept] == [(4 * 128 * 344 * 4, "activations")] * 6
    names = [frames[position]["name"] for position in kept[1]["stack"]]
    assert names[:2] == ["forward", "module LlamaForCausalLM.model.layers.1.mlp.up_proj"] and "predict_tokens" in names
    assert not [frame for frame in frames if "/allocsim/dry/" in frame["filename"]]
    assert "the backward pass" in str(allocsim.replay(recording))


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_keeps_one_layers_activations(reentrant):
    def peak(run):
        with allocsim.dry_run() as recording:
            model = nn.Sequential(*(mlp() for _ in range(8))).cuda()

            def loss_of(model):
                x = torch.randn(4096, 512, device="cuda", requires_grad=True)
                for layer in model:
                    with torch.autocast("cuda", torch.bfloat16):
                        x = run(layer, x)
                return x.sum()

            train(model, loss_of)
        return peaks_of(recording)["activations"]

    assert peak(lambda layer, x: checkpoint(layer, x, use_reentrant=reentrant)) < 0.3 * peak(lambda layer, x: layer(x))


def test_autocast_and_grad_scaler():
    with allocsim.dry_run() as recording:
        model = mlp().cuda()
        optimizer, scaler = torch.optim.Adam(model.parameters()), torch.amp.GradScaler()
        for _ in range(10):
            with torch.autocast("cuda"):
                hidden = model(model(torch.randn(64, 512, device="cuda")))
                loss = F.cross_entropy(hidden, torch.zeros(64, dtype=torch.long, device="cuda"))
            assert (hidden.dtype, loss.dtype, scaler.is_enabled()) == (torch.float16, torch.float32, True)
            scaler.scale(loss).backward()
            scaler.unscale_(optimizer)
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()
            assert scaler.get_scale() == 65536
    assert steps_of(recording) == 3
    # Each of the two weights is cast once a step, though it is used twice.
    assert sum(alloc["size"] == 2 * MIB and alloc["tag"] is not None for alloc in allocs_of(recording)) == 2 * 3


def test_autocast_has_pytorchs_own_lists():
    from allocsim.dry import autocast
    from torch._subclasses.fake_tensor import FakeTensorMode

    theirs = {name.removeprefix("aten::").partition(".")[0]
              for name in torch._C._dispatch_get_registrations_for_dispatch_key("AutocastCUDA") if "aten::" in name}
    ours = {*autocast.LOWER, *autocast.FLOAT, *autocast.FLOAT_RESULT, *autocast.WIDEST}
    assert {name for name in theirs - ours if "cudnn" not in name} == {"binary_cross_entropy"}

    def dtypes():
        half, full = (torch.empty(4, 4, dtype=dtype, device="cuda") for dtype in (torch.half, torch.float))
        aten = torch.ops.aten
        torch.set_autocast_enabled("cuda", True)
        try:
            return [result.dtype for result in (aten.mm(full, full), aten.exp(half), aten.sum(half),
                                                aten.softmax(half, 0), aten.sum(half, dtype=torch.half),
                                                aten.atan2(half, full), aten.atan2(half, half), aten.relu(half))]
        finally:
            torch.set_autocast_enabled("cuda", False)

    with allocsim.dry_run():
        predicted = dtypes()
    with FakeTensorMode():
        assert predicted == dtypes()


@pytest.mark.parametrize("dtype, mask, squared", [(torch.bfloat16, False, False), (torch.float32, True, False),
                                                  (torch.float64, False, True)])
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_only_the_plain_attention_holds_its_scores(dtype, mask, squared, mode):
    with allocsim.dry_run() as recording, mode():
        query = torch.randn(2, 8, 2048, 64, dtype=dtype, device="cuda", requires_grad=True)
        allowed = torch.ones(2048, 2048, dtype=torch.bool, device="cuda").tril() if mask else None
        result = F.scaled_dot_product_attention(query, query, query, allowed, dropout_p=0.1)
        if result.requires_grad:
            result.sum().backward()
    assert (max(sizes_of(recording)) >= 2 * 8 * 2048 * 2048) == squared


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_architecture_trains_under_autocast(name):
    make, loss_of = ARCHITECTURES[name]
    with allocsim.dry_run(steps=2) as recording:
        model = make().cuda().to(memory_format=torch.channels_last)
        train(model, torch.autocast("cuda", torch.bfloat16)(lambda model: loss_of(model, "cuda")))
    assert peaks_of(recording)["optimizer"] == 2 * weight_bytes(model)


@pytest.mark.parametrize("workers, rows", [(0, 100), (1, 100), (1, 1 << 20)])
def test_data_loaders(workers, rows):
    with allocsim.dry_run() as recording:
        data = torch.utils.data.TensorDataset(torch.randn(rows, 512), torch.full((rows,), 7))
        model = mlp().cuda()
        optimizer = torch.optim.SGD(model.parameters())
        for inputs, labels in torch.utils.data.DataLoader(data, 10, num_workers=workers, pin_memory=True):
            labels = labels.cuda(non_blocking=True)
            assert labels.tolist() == [7] * 10
            F.cross_entropy(model(inputs.cuda()), labels).backward()
            optimizer.step()
    assert steps_of(recording) == 3 and sizes_of(recording).count(10 * 8) == 3


def test_a_loss_can_be_read_and_printed():
    with allocsim.dry_run() as recording:
        outputs = mlp().cuda()(torch.randn(64, 512, device="cuda"))
        loss = outputs.mean()
        assert math.isfinite(loss.item()) and torch.isfinite(loss) and not torch.isnan(loss)
        assert torch.isfinite(outputs).all() and not outputs.isnan().any()
        assert (f"{loss:.2f}", float(loss), "fake" in str(outputs)) == ("1.00", 1.0, True)
        total = torch.zeros(())
        total += loss.detach().cpu()
        assert outputs.detach().cpu().numpy().shape == (64, 512) and len(outputs.argmax(1).tolist()) == 64
        assert ["first", "second"][outputs[0].argmax()] == "second"
    assert sum("test_scripts.py" in note and "made up" in note for note in recording.notes) == 2


def test_masks_that_come_from_data_are_followed():
    labels = torch.tensor([3, -100, 5, -100, 1])
    with allocsim.dry_run():
        logits = nn.Linear(8, 1000).cuda()(torch.randn(5, 8).cuda())
        kept = labels.cuda() != -100
        assert logits[kept].shape == (3, 1000) and kept.nonzero().tolist() == [[0], [2], [4]]
        assert logits[:kept.sum().item()].shape == (3, 1000) and F.one_hot(labels.cuda()[kept], 9).shape == (3, 9)
        logits[kept].sum().backward()


@pytest.mark.parametrize("select", [
    lambda x: x[x > 0],
    lambda x: x.nonzero(),
    lambda x: x.argmax(1).unique(),
    lambda x: torch.where(x > 0),
    lambda x: x[:(x > 0).sum().item() + 1],
    lambda x: x[:(x > 0).sum()],
    lambda x: torch.zeros(x.argmax(1).tolist()[0], 4, device="cuda"),
])
def test_a_shape_that_depends_on_data_names_its_line(select):
    line = f"test_scripts.py:{select.__code__.co_firstlineno}: .*fixed shape"
    with pytest.raises(allocsim.DataDependentError, match=line), allocsim.dry_run():
        select(nn.Linear(8, 8).cuda()(torch.randn(4, 8).cuda()))


def test_lazy_modules_distributions_and_packed_sequences():
    with allocsim.dry_run() as recording:
        model = nn.ModuleList([nn.LazyLinear(16), nn.LSTM(16, 32)]).cuda()
        hidden = torch.distributions.Normal(model[0](torch.randn(10, 3, 8).cuda()), 1.0).rsample()
        assert torch.isfinite(hidden).all() and not (~torch.isfinite(hidden)).any()
        packed = model[1](nn.utils.rnn.pack_padded_sequence(hidden, torch.tensor([10, 4, 2])))[0]
        assert packed.data.shape == (16, 32)
        packed.data.sum().backward()
    assert peaks_of(recording)["gradients"] == weight_bytes(model) and "recurrent" in "".join(recording.notes)


def test_a_loop_that_waits_for_a_value_is_stopped(monkeypatch):
    monkeypatch.setattr("allocsim.dry.values.MOST_BRANCHES", 50)
    with pytest.raises(allocsim.DataDependentError, match="may never end"), allocsim.dry_run():
        error = regress(mlp().cuda())
        for _ in range(100):
            if error < 1e-6:
                break


def test_questions_to_torch_cuda():
    with allocsim.dry_run(gpu="24GB") as recording:
        torch.manual_seed(0)
        cuda = torch.cuda
        assert cuda.is_available() and cuda.is_bf16_supported() and cuda.device_count() == 1
        assert cuda.get_device_properties(0).total_memory == 24_000_000_000
        assert torch.accelerator.current_accelerator().type == "cuda"
        start, side = cuda.Event(enable_timing=True), cuda.Stream()
        start.record()
        block = torch.empty(3 * MIB, dtype=torch.uint8, device="cuda")
        assert (cuda.memory_allocated(), cuda.memory_reserved()) == (3 * MIB, 20 * MIB)
        with cuda.device(0), cuda.stream(side):
            (block + 1).record_stream(side)
        cuda.synchronize()
        assert (cuda.max_memory_allocated(), cuda.mem_get_info()[0]) == (6 * MIB, 24_000_000_000 - 40 * MIB)
        with pytest.raises(allocsim.DryRunError, match="CUDA graph"):
            cuda.CUDAGraph()
    assert [alloc["queue"] for alloc in allocs_of(recording)] == [0, 1]


def test_the_allocators_settings_are_the_traces(monkeypatch):
    conf = "roundup_power2_divisions:[8:1,64:2,>:8],expandable_segments:True"
    with allocsim.dry_run() as recording:
        monkeypatch.setenv("PYTORCH_CUDA_ALLOC_CONF", conf)
        torch.ones(9, device="cuda")
    assert allocsim.replay(recording).strategy == allocsim.replay(recording, alloc_conf=conf).strategy
    assert "max_split" not in str(allocsim.fit(recording))


def test_compile_runs_eagerly_and_says_so():
    def sizes(wrap):
        with allocsim.dry_run() as recording:
            train(wrap(mlp().cuda()), wrap(regress))
        return sizes_of(recording), any("torch.compile" in note for note in recording.notes)

    with pytest.warns(allocsim.TraceWarning, match="torch.compile"):
        assert sizes(lambda what: torch.compile(what, mode="max-autotune")) == (sizes(lambda what: what)[0], True)


def test_a_hugging_face_model_generates():
    with allocsim.dry_run() as recording:
        with torch.device("cuda"):
            model = llama().to(torch.bfloat16).eval()
        prompt = torch.randint(1000, (2, 16), device="cuda")
        assert model.generate(prompt, max_new_tokens=4, min_new_tokens=4).shape == (2, 20)
    assert peaks_of(recording)["parameters"] == pytest.approx(weight_bytes(model), rel=0.001)
