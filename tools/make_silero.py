"""Make src/onrecord/audio/silero.npz from the weights that Silero publishes.

pip install --no-deps silero-vad
python tools/make_silero.py [OUTPUT]
"""

import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

PACKAGED = Path(__file__).parents[1] / "src" / "onrecord" / "audio" / "silero.npz"
FOURIER_BASIS = "stft_conv.weight"  # an FFT does its work


def main(output: Path) -> None:
    silero = distribution("silero-vad")  # never imported, since that needs torchaudio
    weights = load_file(str(silero.locate_file("silero_vad/data/silero_vad_16k.safetensors")))
    del weights[FOURIER_BASIS]
    halves = {name: weights[name].astype(np.float16) for name in sorted(weights)}
    np.savez_compressed(output, **halves)
    print(f"Wrote {output} from Silero VAD {silero.version}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else PACKAGED)
