"""The small net with CosFace in plain PyTorch, with jitter, on made-up images held in memory.

Arguments: HEIGHTxWIDTH CLASSES BATCH STEPS PRECISION.
"""

from __future__ import annotations

import sys
from datetime import datetime

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_IMAGES = 2048
_SMALL = (56, 48)
_FEATURE = 128


def small_net() -> nn.Module:
    layers: list[nn.Module] = []
    inputs = 3
    for outputs, stride in [(32, 2), (32, 1), (64, 2), (64, 1), (128, 2), (128, 1)]:
        convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ELU(inplace=True)]
        inputs = outputs
    feature = nn.Linear(128 * 7 * 6, _FEATURE, bias=False)
    return nn.Sequential(*layers, nn.Flatten(), feature, nn.BatchNorm1d(_FEATURE))


def jittered(images: Tensor) -> Tensor:
    """One resampling shrinks, warps and mirrors the whole batch."""
    count = len(images)
    warps = torch.eye(2, 3) + 0.02 * torch.randn(count, 2, 3)
    warps[:, 0] *= torch.randn(count, 1).sign()
    grid = F.affine_grid(warps, [count, 3, *_SMALL], align_corners=False)
    warped = F.grid_sample(images.float(), grid, padding_mode="border", align_corners=False)
    brightness = 0.7 + 0.6 * torch.rand(count, 1, 1, 1)
    pixels = (warped * brightness).clamp_max(255)
    return ((pixels - 127.5) / 128).contiguous(memory_format=torch.channels_last)


def main() -> None:
    size, *numbers, precision = sys.argv[1:]
    classes, batch, steps = map(int, numbers)
    images = torch.randint(256, (_IMAGES, 3, *map(int, size.split("x"))), dtype=torch.uint8)
    people = torch.randint(classes, (_IMAGES,))
    net = small_net().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    rows = nn.Parameter(0.01 * torch.randn(classes, _FEATURE))
    weights = [*net.parameters(), rows]
    optimizer = torch.optim.SGD(weights, 0.001, momentum=0.9, weight_decay=0.0005, fused=True)
    for step in range(steps):
        chosen = torch.randint(_IMAGES, (batch,))
        inputs = jittered(images[chosen])
        labels = people[chosen]
        with torch.autocast("cpu", enabled=precision == "bf16"):
            cosines = F.linear(F.normalize(net(inputs)), F.normalize(rows)).float()
        cosines[torch.arange(batch), labels] -= 0.35
        loss = F.cross_entropy(14 * cosines, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"{datetime.now():%H:%M:%S.%f} Iteration {step}, lr = 0.001", flush=True)


if __name__ == "__main__":
    main()
