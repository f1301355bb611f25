"""One rank of a distributed job."""

import os

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed import checkpoint
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

import allocsim
from models import mlp, regress, train
from traces import allocs_of, peaks_of, steps_of, weight_bytes

WEIGHTS = 8 * weight_bytes(mlp())


def layers():
    return nn.Sequential(*(mlp() for _ in range(8)))


@pytest.mark.parametrize("options, copies", [({}, 2), ({"find_unused_parameters": True}, 2),
                                             ({"gradient_as_bucket_view": True}, 1)])
def test_ddp_keeps_buckets_beside_the_gradients(options, copies):
    with allocsim.dry_run(world_size=4, steps=None) as recording:
        dist.init_process_group("nccl")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        model = nn.parallel.DistributedDataParallel(layers().cuda(), device_ids=[0], **options)
        optimizer = torch.optim.AdamW(model.parameters())
        train(model, regress, steps=3, optimizer=optimizer)
        regress(model).backward()
        workspaces = 65 << 20
        assert torch.cuda.memory_allocated() == pytest.approx((3 + copies) * WEIGHTS + workspaces, rel=0.001)
        dist.barrier()
        gathered = [None] * 4
        dist.all_gather_object(gathered, {"rank": dist.get_rank()})
        assert gathered == [{"rank": 0}] * 4
    assert "Sequential.*.0" in {alloc["tag"] for alloc in allocs_of(recording)}
    assert steps_of(recording) == 3 and not dist.is_initialized() and "RANK" not in os.environ


@pytest.mark.parametrize("on_meta", [False, True])
def test_fsdp2_holds_its_share_and_gathers_a_few_layers(on_meta):
    with allocsim.dry_run(world_size=8) as recording:
        dist.init_process_group("nccl")
        with torch.device("meta" if on_meta else "cpu"):
            model = layers()
        for module in (*model, model):
            fully_shard(module, mp_policy=MixedPrecisionPolicy(torch.bfloat16, torch.float32))
        if on_meta:
            model.to_empty(device="cuda")
        optimizer = torch.optim.AdamW(model.parameters())
        while True:
            regress(model).backward()
            assert nn.utils.clip_grad_norm_(model.parameters(), 1.0).full_tensor().item() > 0
            optimizer.step()
            optimizer.zero_grad()
            checkpoint.save(model.state_dict(), checkpoint_id="saved")
    peaks = peaks_of(recording)
    assert (peaks["optimizer"], peaks["gradients"]) == (2 * WEIGHTS // 8, WEIGHTS // 8)
    assert WEIGHTS // 8 + WEIGHTS // 16 <= peaks["parameters"] <= WEIGHTS // 8 + WEIGHTS // 8
    assert allocsim.replay(recording).trace.queues > 1 and not os.listdir()


def test_synchronised_batch_norm():
    with allocsim.dry_run(world_size=2) as recording:
        dist.init_process_group("nccl")
        model = nn.SyncBatchNorm.convert_sync_batchnorm(nn.Sequential(mlp(), nn.BatchNorm1d(512)))
        train(nn.parallel.DistributedDataParallel(model.cuda()), regress)
    assert peaks_of(recording)["optimizer"] == 2 * weight_bytes(model)


def test_a_script_that_spawns_its_ranks_runs_the_first():
    seen = []

    def main(rank, count):
        dist.init_process_group("nccl", init_method="file:///never/opened", rank=rank, world_size=count)
        seen.append((rank, dist.get_world_size(), dist.get_world_size(dist.new_group([0, 1], backend="gloo"))))

    with allocsim.dry_run():
        torch.multiprocessing.spawn(main, args=(4,), nprocs=4)
    assert seen == [(0, 4, 2)]
    with pytest.raises(allocsim.InputError, match="asks for 4 ranks"), allocsim.dry_run(world_size=2):
        main(0, 4)
