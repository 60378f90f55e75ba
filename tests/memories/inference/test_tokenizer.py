import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from memories.inference.fine_tuned import FineTuned
from memories.inference.graphs.manifest import TOKENIZER_FILE, Task
from memories.inference.graphs.tokenizer import PIECES_FILE, ensure_compact, load_tokenizer
from memories.inference.runtime import ensure_exported
from memories.inference.windows import byte_windows


@pytest.fixture(scope="module", params=[FineTuned.EXTRACTOR, FineTuned.RELATION_LARGE])
def tokenizers(request):
    source = ensure_exported(str(request.param.path), Task.FINE_TUNED) / TOKENIZER_FILE
    assert (ensure_compact(source, source.parent.parent) / PIECES_FILE).exists()
    return Tokenizer.from_file(str(source)), load_tokenizer(source, source.parent.parent)


# Without repeats: of two cuts that score the same, as in "哈哈哈", either may be taken.
@given(st.lists(st.characters(codec="utf-8"), unique=True, max_size=30).map("".join))
@example("I moved to Llandudno in 2019, it's lovely.\n\t我搬到了南阳。ﬁ ㍿ é 🫨🫨 <s> a\0b")
@settings(deadline=None, derandomize=True)
def test_the_compact_form_gives_the_tokens_and_offsets_of_the_original(tokenizers, text):
    original, compact = (one.encode(text) for one in tokenizers)
    assert (compact.ids, compact.offsets) == (original.ids, original.offsets)


@given(st.text(alphabet="ab 汉😀", max_size=80), st.integers(4, 30))
def test_byte_windows_cover_the_text_and_each_fits(text, room):
    pieces = [span.of(text) for span in byte_windows(text, room)]
    assert "".join(pieces) == text
    assert all(len(piece.encode()) <= room for piece in pieces)
