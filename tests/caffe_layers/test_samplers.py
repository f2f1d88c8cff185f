import numpy as np
import pytest

from caffe_layers.data.sampling import ImageSampler, PairSampler, PeopleSampler
from face_io.errors import InputError

LABELS = np.random.RandomState(0).permutation(np.repeat(range(7), [1, 2, 3, 5, 5, 8, 9]))


def test_each_epoch_has_every_image_in_a_new_order():
    sampler = ImageSampler(count=10, batch_size=4, seed=0, shuffle=True)
    epochs = np.concatenate([sampler.indices(step) for step in range(10)]).reshape(4, 10)
    assert (np.sort(epochs) == np.arange(10)).all()
    assert len({tuple(epoch) for epoch in epochs}) == 4
    assert np.array_equal(ImageSampler(10, 4, 0, True).indices(7), epochs.ravel()[28:32])
    assert not np.array_equal(ImageSampler(10, 10, 1, True).indices(0), epochs[0])


def test_batches_have_p_people_with_k_images():
    sampler = PeopleSampler(LABELS, people=3, images_each=3, seed=0)
    drawn = np.array([sampler.indices(step) for step in range(60)]).reshape(30, 6, 3)
    for epoch in drawn:
        assert (LABELS[epoch] == LABELS[epoch[:, :1]]).all()
        assert sorted(LABELS[epoch[:, 0]]) == [1, 2, 3, 4, 5, 6]  # 0 can give no positive pair.
        assert all(len(set(own)) == (2 if LABELS[own[0]] == 1 else 3) for own in epoch)
    assert len(np.unique(drawn)) == len(LABELS) - 1
    with pytest.raises(InputError, match="needs 7 people with 2 or more images, but there are 6"):
        PeopleSampler(LABELS, people=7, images_each=3, seed=0)


def test_random_negatives_are_other_people_and_replace_repeats():
    labels = np.repeat(range(43), [3, 4, 9] + [1] * 40)
    sampler = PeopleSampler(labels, people=2, images_each=4, seed=0, negatives=5)
    for step in range(20):
        batch = sampler.indices(step)
        first, second = list(dict.fromkeys(labels[batch]))[:2]
        assert len(set(batch)) == len(batch) == 13
        for person in first, second:
            assert (labels[batch] == person).sum() == [3, 4, 4][person]


def test_pairs_alternate_between_one_person_and_two():
    sampler = PairSampler(LABELS, batch_size=8, seed=0)
    pairs = np.concatenate([sampler.indices(step) for step in range(40)]).reshape(-1, 2)
    assert (LABELS[pairs[:, 0]] == LABELS[pairs[:, 1]]).tolist() == [True, False] * 80
    assert (pairs[:, 0] != pairs[:, 1]).all()
    assert len(np.unique(pairs)) == len(LABELS)
    assert np.array_equal(PairSampler(LABELS, 8, 0).indices(39), pairs[-4:].ravel())
    with pytest.raises(InputError, match="one of them with two images"):
        PairSampler(np.arange(5), 8, 0)


def test_every_rank_gets_groups_and_negatives():
    labels = np.arange(200) // 2
    for own in PeopleSampler(labels, 6, 5, 0, negatives=8, ranks=2).indices(0).reshape(2, 19):
        assert np.array_equal(labels[own[0:6:2]], labels[own[1:6:2]])
        assert len(set(own[:6])) == 6
        assert set(labels[own[:6]]).isdisjoint(labels[own[6:]])
