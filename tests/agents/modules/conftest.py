import string

import pytest
import torch


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    """Its pieces are letters, and it reads 20 of them at a time."""
    import transformers

    folder, letters = tmp_path_factory.mktemp("bert"), string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{x}" for x in letters)]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    transformers.BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    }
    config = transformers.BertConfig(
        vocab_size=len(pieces), max_position_embeddings=24, initializer_range=0.5, **sizes
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder
