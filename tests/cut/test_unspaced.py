import fakes


def test_no_space_is_added_to_japanese(tmp_path):
    text = "本日の会議を開きます。予算委員会の報告を求めます。これより質疑に入ります。"
    turn = {"speaker": "議長", "text": text, "said": text.replace("。", ". ")}
    corpus = fakes.corpus(tmp_path, {"monday": [turn]}, audio=False, language="ja")
    first = next(corpus.segments())
    assert first.text == "本日の会議を開きます。"
    assert first.spoken == first.asr == "本日の会議を開きます"
