"""The latent method's networks on `nn.LSTM`, padded or packed, with our weights in them."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence

from benchmarks.exchange import Spec, Tokens
from benchmarks.peer.side import DEVICE, pad


class LatentModel(nn.Module):
    def __init__(self, spec: Spec, params: Any, packed: bool) -> None:
        super().__init__()
        sizes = spec["model"]
        extras = "tie_output", "latent_every_step", "dropout", "word_dropout"
        if sizes["cell"] != "lstm" or any(sizes[key] for key in extras):
            raise ValueError(f"the peer is the paper's LSTM, without {', '.join(extras)}.")
        self.packed, self.start = packed, spec["tokens"]["start"]
        self.context_width = sizes["context_length"] + 1
        self.sentence_width = sizes["response_length"] + 1
        self.embedding = _embedding(params["embedding"])
        self.context_encoder, self.sentence_encoder, self.decoder = (
            _recurrent(nn.LSTM, params[name])
            for name in ("context_encoder", "sentence_encoder", "decoder")
        )
        self.output = linear({"kernel": params["output"].T, "bias": params["output_bias"]})

    def embed(self, tokens: Tensor) -> Tensor:
        return self.embedding(tokens) * self.embedding.embedding_dim**0.5

    def encode_context(self, rows: Tokens) -> Tensor:
        return self._encode(self.context_encoder, *pad(rows, self.context_width))

    def encode_sentence(self, rows: Tokens) -> Tensor:
        return self._encode(self.sentence_encoder, *pad(rows, self.sentence_width))

    def initial(self, latent: Tensor) -> tuple[Tensor, Tensor]:
        state = latent.repeat(self.decoder.num_layers, 1, 1)
        return state, state

    def loss(self, latent: Tensor, rows: Tokens) -> Tensor:
        """Each row's mean negative log-likelihood per real token."""
        tokens, real = pad(rows, self.sentence_width)
        previous = nn.functional.pad(tokens[:, :-1], (1, 0), value=self.start)
        if not self.packed:
            states = self.decoder(self.embed(previous), self.initial(latent))[0]
            each = cross_entropy(
                self.output(states).flatten(0, 1), tokens.ravel(), reduction="none"
            )
            return (each.view_as(tokens) * real).sum(1) / real.sum(1)
        owners = torch.arange(len(rows), device=DEVICE)[:, None].expand_as(tokens)
        packed = _pack(torch.stack([previous, tokens, owners], dim=-1), real)
        previous, wanted, owners = packed.data.unbind(-1)
        states = self.decoder(packed._replace(data=self.embed(previous)), self.initial(latent))[0]
        each = cross_entropy(self.output(states.data), wanted, reduction="none")
        return each.new_zeros(len(rows)).index_add(0, owners, each) / real.sum(1)

    def _encode(self, encoder: nn.RNNBase, tokens: Tensor, real: Tensor) -> Tensor:
        if not self.packed:
            return _last(encoder(self.embed(tokens))[0], real)
        packed = _pack(tokens, real)
        return encoder(packed._replace(data=self.embed(packed.data)))[1][0][-1]


class StyleClassifier(nn.Module):
    def __init__(self, params: Any) -> None:
        super().__init__()
        self.embedding = _embedding(params["Embed_0"]["embedding"])
        self.encoder = _recurrent(nn.GRU, params["Stack_0"])
        self.output = linear(params["Dense_0"])

    def forward(self, rows: Tokens) -> Tensor:
        tokens, real = pad(rows)
        return self.output(_last(self.encoder(self.embedding(tokens))[0], real))[:, 0]


def linear(params: Any) -> nn.Linear:
    layer = nn.Linear(*params["kernel"].shape)
    layer.load_state_dict(
        {"weight": torch.tensor(params["kernel"].T), "bias": torch.tensor(params["bias"])}
    )
    return layer


def _embedding(table: np.ndarray) -> nn.Embedding:
    return nn.Embedding.from_pretrained(torch.tensor(table), freeze=False)


def _recurrent(kind: type[nn.LSTM] | type[nn.GRU], params: Any) -> nn.RNNBase:
    first = params["layers_0"]
    weights: dict[str, np.ndarray] = {}
    width = len(first["recurrent"])
    network = kind(len(first["input"]["kernel"]), width, len(params), batch_first=True)
    for at in range(len(params)):
        layer = params[f"layers_{at}"]
        # We have no second bias, but add a constant 1 to the forget gate.
        constant = np.zeros_like(layer["input"]["bias"])
        constant[width : 2 * width] = kind is nn.LSTM
        network.get_parameter(f"bias_hh_l{at}").requires_grad_(False)
        weights |= {
            f"weight_ih_l{at}": layer["input"]["kernel"].T,
            f"weight_hh_l{at}": layer["recurrent"].T,
            f"bias_ih_l{at}": layer["input"]["bias"],
            f"bias_hh_l{at}": constant,
        }
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return network


def _pack(tokens: Tensor, real: Tensor) -> PackedSequence:
    return pack_padded_sequence(tokens, real.sum(1).cpu(), batch_first=True, enforce_sorted=False)


def _last(states: Tensor, real: Tensor) -> Tensor:
    return states[torch.arange(len(states), device=DEVICE), real.sum(1) - 1]
