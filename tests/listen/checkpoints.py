"""Checkpoints of the real Transformers classes, small and with random weights."""

import json
import string

import torch
import transformers as hf
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

WIDE = {"hidden_size": 256, "intermediate_size": 256}  # just enough to be quantized
SMALL = WIDE | {"num_hidden_layers": 1, "num_attention_heads": 2}
FRONT = {"conv_dim": [8, 8], "conv_stride": [20, 16], "conv_kernel": [20, 20]}
LETTERS = ["[PAD]", "[UNK]", "|", *string.ascii_lowercase]
PIECES = ["<blank>", "<unk>", "▁", *string.ascii_lowercase, "▁the", "▁a", "▁of", "ing", "ed"]
MMS = {
    "eng": LETTERS,
    "fin": [*LETTERS, "ä", "ö"],
    "swh": LETTERS,
    "srp-script_latin": LETTERS,
    "srp-script_cyrillic": ["<pad>", "|", *"абв"],
}


def numbered(tokens):
    return {token: label for label, token in enumerate(tokens)}


def save(folder, kind, config, extractor, tokens):
    torch.manual_seed(0)
    model = kind(config).eval()
    for weights in model.parameters():
        if weights.ndim >= 2:  # so that each frame has a say in the output
            torch.nn.init.normal_(weights, std=weights[0].numel() ** -0.5)
    model.save_pretrained(folder)
    extractor.save_pretrained(folder)
    if "▁" in tokens:
        Tokenizer(models.BPE(numbered(tokens), [])).save(str(folder / "tokenizer.json"))
    else:
        (folder / "vocab.json").write_text(json.dumps(numbered(tokens)))
    return model


def wav2vec2(folder, **options):
    config = hf.Wav2Vec2Config(vocab_size=len(LETTERS), **SMALL, **FRONT, **options)
    return save(folder, hf.Wav2Vec2ForCTC, config, hf.Wav2Vec2FeatureExtractor(), LETTERS)


def w2v_bert(folder):
    config = hf.Wav2Vec2BertConfig(vocab_size=len(LETTERS), add_adapter=True, **SMALL)
    return save(folder, hf.Wav2Vec2BertForCTC, config, hf.SeamlessM4TFeatureExtractor(), LETTERS)


def parakeet(folder):
    encoder = SMALL | {"subsampling_conv_channels": 32}
    tokens = [*PIECES[1:], "blank"]  # last, and known only from the configuration
    config = hf.ParakeetCTCConfig(
        vocab_size=len(tokens), pad_token_id=len(tokens) - 1, encoder_config=encoder
    )
    return save(folder, hf.ParakeetForCTC, config, hf.ParakeetFeatureExtractor(), tokens)


def lasr(folder):
    config = hf.LasrCTCConfig(vocab_size=len(PIECES), encoder_config=SMALL)
    return save(folder, hf.LasrForCTC, config, hf.LasrFeatureExtractor(), PIECES)


def omnilingual(folder):
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "▁", *string.ascii_lowercase]
    config = hf.OmniASRCTCConfig(vocab_size=len(tokens), audio_config=SMALL | FRONT)
    return save(folder, hf.OmniASRForCTC, config, hf.OmniASRFeatureExtractor(), tokens)


def mms(folder):
    """Saved with English in its weights. Every other adapter says only its last letter."""
    model = wav2vec2(folder, adapter_attn_dim=4, do_stable_layer_norm=True)
    (folder / "vocab.json").write_text(json.dumps({code: numbered(MMS[code]) for code in MMS}))
    for code, tokens in MMS.items():
        adapter = {name: each.detach() for name, each in model._get_adapters().items()}
        adapter["lm_head.weight"] = torch.zeros(len(tokens), WIDE["hidden_size"])
        adapter["lm_head.bias"] = 9 * torch.eye(len(tokens))[-1]
        save_file(adapter, folder / f"adapter.{code}.safetensors")


def whisper(folder, alignment_heads=None, **saving):
    tokenizer = Tokenizer(models.BPE(numbered(sorted(pre_tokenizers.ByteLevel.alphabet())), []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    marks = "endoftext", "startoftranscript", "en", "transcribe", "nospeech", "notimestamps"
    tokenizer.add_special_tokens([f"<|{mark}|>" for mark in marks])
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 16}
    config = hf.WhisperConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=16,
        pad_token_id=256,
        **{f"{part}_{name}": sizes[name] for part in ("encoder", "decoder") for name in sizes},
    )
    torch.manual_seed(0)
    model = hf.WhisperForConditionalGeneration(config).eval()
    model.save_pretrained(folder, **saving)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "generation_config.json").write_text(json.dumps({"alignment_heads": alignment_heads}))
    return model
