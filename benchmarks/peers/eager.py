"""Face-ResNet with center loss in plain PyTorch. Arguments: LMDB CLASSES BATCH STEPS DEVICE."""

from __future__ import annotations

import itertools
import sys
from datetime import datetime

import lmdb
import torch
from torch import Tensor, nn

_SHAPE = (3, 112, 96)
_PIXELS_START = 10  # Where the pixels lie in a raw Datum of that shape.


class Faces(torch.utils.data.Dataset):
    def __init__(self, path: str) -> None:
        with lmdb.open(path, readonly=True, lock=False) as database, database.begin() as reading:
            self.records = [bytearray(value) for _, value in reading.cursor()]

    def __len__(self) -> int:
        return 1_000_000

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        index %= len(self.records)
        pixels = torch.frombuffer(
            self.records[index], dtype=torch.uint8, count=3 * 112 * 96, offset=_PIXELS_START
        )
        image = (pixels.view(_SHAPE) - 127.5) / 128
        if torch.rand(()) < 0.5:
            image = image.flip(2)
        return image, index


def unit(inputs: int, outputs: int, padding: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=padding, bias=not padding), nn.PReLU(outputs)
    )


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner = nn.Sequential(unit(width, width, 1), unit(width, width, 1))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.inner(x)


def face_resnet() -> nn.Module:
    layers = [unit(3, 32, 0)]
    for width, blocks in [(64, 1), (128, 2), (256, 5), (512, 3)]:
        layers += [
            unit(width // 2, width, 0),
            nn.MaxPool2d(2),
            *(Block(width) for _ in range(blocks)),
        ]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(512 * 5 * 4, 512))


def main() -> None:
    path, *numbers, device = sys.argv[1:]
    classes, batch, steps = map(int, numbers)
    net = face_resnet()
    classifier = nn.Linear(512, classes)
    centers = nn.Embedding(classes, 512)
    whole = nn.ModuleList([net, classifier, centers]).to(device)
    optimizer = torch.optim.SGD(whole.parameters(), 0.001, momentum=0.9, weight_decay=0.0005)
    loader = torch.utils.data.DataLoader(
        Faces(path), batch, num_workers=1 if device == "cpu" else 4
    )
    for step, (images, labels) in enumerate(itertools.islice(loader, steps)):
        features = net(images.to(device))
        labels = labels.to(device)
        loss = nn.functional.cross_entropy(classifier(features), labels)
        loss = loss + 0.004 * (features - centers(labels)).square().sum(1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        value = loss.item()
        print(
            f"{datetime.now():%H:%M:%S.%f} Iteration {step}, lr = 0.001, loss = {value:g}",
            flush=True,
        )


if __name__ == "__main__":
    main()
