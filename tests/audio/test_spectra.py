import numpy as np
import pytest
from transformers.audio_utils import mel_filter_bank

from onrecord.audio.spectra import SPEECH_HZ, mel_bank
from onrecord.data.sound import RATE


@pytest.mark.parametrize(
    ("style", "hertz", "options"),
    [
        ("slaney", (0, RATE / 2), {"norm": "slaney"}),
        ("htk", SPEECH_HZ, {}),
        ("kaldi", SPEECH_HZ, {"triangularize_in_mel_space": True}),
    ],
)
def test_each_style_is_the_bank_that_transformers_knows_by_its_name(style, hertz, options):
    theirs = mel_filter_bank(257, 40, *hertz, RATE, mel_scale=style, **options)
    np.testing.assert_allclose(mel_bank(512, 40, style), theirs.T, atol=1e-9)
