import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_nb import TextClassifier
from stream_nb._kernel import TextReader


def tokens(text, tweets=True):
    reader = TextReader(tweets=tweets, pairs=False, pieces=False, presence=False)
    return [spelling for spelling, *_ in reader.tokens(text)[1]]


def features(text, **options):
    model = TextClassifier(**options)
    model.learn_one(text, "any")
    return set(model._counts.export().features())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tom &amp; Jerry &lt;3 &#128512; &amp;lt;", "tom & jerry <3 😀 & lt ;"),
        ("me&notyou", "me & notyou"),
        ("@United see https://t.co/x?a=1 WWW.example.com", "<user> see <link> <link>"),
        (
            "@a@social.example, @b.bsky.social. me@example.com",
            "<user> , <user> . me @ example . com",
        ),
        ("see bit.ly/Zq0, pic.twitter.com/x T.CO/a", "see <link> <link> <link>"),
        ("wait...youtu.be/x?t=1 (my-shop.com) bbc.co.uk", "wait ... <link> ( <link> <link>"),
        ("me@mail.example.com jo.net@x.org", "me @ mail . example . com jo . net @ x . org"),
        (
            "late.again 4.5/5 u.s/uk and/or ok.come",
            "late . again 4 . 5 / 5 u . s / uk and / or ok . come",
        ),
        ("看example.com/a好", "看 <link> 好"),
        ("Soooo GOOOD!!? book 1000", "soo good ! ! ? book 1000"),
        ("#Fail isn’t 'fine'", "#fail isn't ' fine '"),
        ("great:) sad :-( :D note:do 12:30", "great :) sad :-( :d note : do 12 : 30"),
        ("wait..... what…", "wait ... what ..."),
        ("call 07123456789 on AA1234", "call 00000000000 on aa1234"),
        ("👍🏽❤️🇪🇸🇫🇷", "👍 ❤ 🇪🇸 🇫🇷"),
        ('he said "no"', "he said no"),
        ("𝐁𝐨𝐥𝐝 ＷＩＤＥ", "bold wide"),
        ("¡Qué día, niño! cafe\u0301", "¡ qué día , niño ! café"),
        ("यह फ़िल्म अच्छी है।", "यह फ़िल्म अच्छी है ।"),
        ("خدمةٌ ممتـــازة؟", "خدمةٌ ممتازة ؟"),
        ("很好吃，快！ok", "很 好 吃 , 快 ! ok"),
        ("ラーメンが好き", "ラ ー メ ン が 好 き"),
        ("정말 좋아요", "정말 좋아요"),
        ("a\x00b\u2028c\ud83dd", "a b c d"),
    ],
)
def test_posts_are_cut_into_sensible_tokens(text, expected):
    assert tokens(text) == expected.split()


def test_the_textbook_tokenizer_finds_only_words():
    assert tokens("I sooo LOVE it, @you! 12345", tweets=False) == [
        "i",
        "sooo",
        "love",
        "it",
        "you",
        "12345",
    ]


def test_negation_reaches_three_words_or_the_next_sign():
    found = features("didn't like it much really, not bad. good", pairs=False, pieces=False)
    assert {name[1:] for name in found if name[0] == "n"} == {"like", "it", "much", "bad"}


def test_a_huge_message_brings_a_bounded_number_of_features():
    assert tokens("ab" * 500_000) == ["ab" * 24]
    assert len(tokens("word " * 200_000)) == 2000


@settings(max_examples=300)
@given(st.text("aabhtpsw:/.@#'&;<3) \n1é好\u0301\u200d", max_size=30) | st.text(max_size=30))
def test_what_explain_shows_is_what_was_learned(text):
    learned = {name[1:] for name in features(text) if name[0] in "wn"}
    assert learned == set(tokens(text))
