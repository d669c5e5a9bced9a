"""The autoencoder (section 2.1): a sentence to a code, and back.

(1)  (hₜ, cₜ) = ENC(e(xₜ), hₜ₋₁, cₜ₋₁)            in both directions
(2)  (h'₀, c'₀) = z = tanh(fc(→h, →c, ←h, ←c))
(3)  (h'ₜ, c'ₜ) = DEC(e'(x'ₜ), h'ₜ₋₁, c'ₜ₋₁)
(4)  x'ₜ = argmax softmax(fc(h'ₜ₋₁))
(5)  L = E −log P_DEC(xₜ)                          over examples and logs
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from offscope.methods.gan.recipe import BATCH, Recipe
from offscope.methods.gan.vocabulary import END, Sentences
from offscope.methods.torch_setup import autocast, fast_type
from offscope.support.progress import track


class Autoencoder(nn.Module):
    loss: Tensor

    def __init__(self, table: Tensor, units: int) -> None:
        super().__init__()
        words, width = table.shape
        self.embedding = nn.Embedding.from_pretrained(table.clone(), freeze=False)
        self.encoder = nn.LSTM(width, units, batch_first=True, bidirectional=True)
        self.to_code = nn.Linear(4 * units, 2 * units)
        self.decoder_embedding = nn.Embedding(words, units)
        self.decoder = nn.LSTM(units, units, batch_first=True)
        self.to_word = nn.Linear(units, words)
        self.register_buffer("loss", torch.zeros(()))  # of the last epoch
        nn.init.normal_(self.decoder_embedding.weight, std=0.1)
        self.to(table.device)
        for name, bias in self.named_parameters():
            if ".bias_ih" in name:
                bias.data[units : 2 * units] = 2  # forget gates start open
        # Starting the output layer from the word vectors too cuts the epochs by more than half.
        self.to_word.weight.data = table @ nn.init.orthogonal_(table.new_empty(width, units))

    def encode(self, ids: Tensor) -> Tensor:
        """The codes of sentences of one length, so that no padding enters them."""
        _, (hidden, cell) = self.encoder(self.embedding(ids))
        code = self.to_code(torch.cat([*hidden, *cell], 1))
        # Cell states have no bound; unscaled, they drive every number of the code to ±1.
        return functional.layer_norm(code, code.shape[1:]).tanh()

    def states(self, codes: Tensor, ids: Tensor) -> Tensor:
        """The decoder's state before each of `ids`, had it written the earlier ones."""
        earlier = functional.pad(ids[:, :-1], (1, 0), value=END)
        start = tuple(half.float().contiguous() for half in codes[None].chunk(2, -1))
        return self.decoder(self.decoder_embedding(earlier), start)[0]

    def forward(self, ids: Tensor) -> Tensor:
        """The loss of each word, for sentences of one length that close with END."""
        logits = self.to_word(self.states(self.encode(ids[:, :-1]), ids))
        losses = functional.cross_entropy(logits.flatten(0, 1), ids.flatten(), reduction="none")
        return losses.view_as(ids)

    @torch.no_grad()
    def decode(self, codes: Tensor, longest: int, choices: int = 1) -> Tensor:
        """(n, length, choices): the likeliest words at each step. The first is the one written."""
        kind = fast_type(codes.device)
        lstm = [weight.to(kind) for weight in self.decoder.parameters()]
        weight, bias = self.to_word.weight.to(kind), self.to_word.bias.to(kind)
        state = codes.to(kind).chunk(2, 1)
        rows = torch.arange(len(codes), device=codes.device)
        words = torch.full_like(rows, END)
        ranked = rows.new_full((len(codes), longest, choices), END)
        for step in range(longest):
            state = torch.lstm_cell(self.decoder_embedding(words).to(kind), state, *lstm)
            best = functional.linear(state[0], weight, bias).topk(choices).indices
            ranked[rows, step], words = best, best[:, 0]
            if codes.is_cpu:  # on a GPU, waiting to learn which rows ended costs more than it saves
                going = words != END
                rows, words, state = rows[going], words[going], tuple(s[going] for s in state)
                if not len(rows):
                    break
        ended = (ranked[:, :-1, :1] == END).cumsum(1) > 0
        ranked[:, 1:].masked_fill_(ended, END)
        return ranked


def by_length(sentences: Sentences, size: int) -> list[tuple[Tensor, Tensor]]:
    """Shuffled batches of (rows, their ids), each of one length and closed with END."""
    batches: list[tuple[Tensor, Tensor]] = []
    for length in sentences.lengths.unique().tolist():
        rows = (sentences.lengths == length).nonzero()[:, 0]
        rows, pieces = rows[torch.randperm(len(rows))], -(-len(rows) // size)
        ids = sentences.ids[rows, : length + 1]
        batches += zip(rows.tensor_split(pieces), ids.tensor_split(pieces), strict=True)
    return [batches[number] for number in torch.randperm(len(batches)).tolist()]


def train_autoencoder(autoencoder: Autoencoder, sentences: Sentences, recipe: Recipe) -> None:
    size = min(max(len(sentences.ids) // 64, 32), BATCH)
    words = int(sentences.lengths.sum()) + len(sentences.ids)
    optimizer = torch.optim.Adam(autoencoder.parameters(), recipe.autoencoder_rate, fused=True)
    for epoch in range(1, recipe.most_autoencoder_epochs + 1):
        title = f"Autoencoder, epoch {epoch}"
        if epoch > 1:
            title += f" (loss {autoencoder.loss:.2f}, until {recipe.reconstruction_loss})"
        autoencoder.loss.zero_()
        for _, ids in track(by_length(sentences, size), title):
            with autocast(ids.device):
                loss = autoencoder(ids).sum() / words
            (loss * len(sentences.ids) / size).backward()
            nn.utils.clip_grad_norm_(autoencoder.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            autoencoder.loss += loss.detach()
        if autoencoder.loss <= recipe.reconstruction_loss:
            return


@torch.no_grad()
def encode_all(autoencoder: Autoencoder, sentences: Sentences) -> Tensor:
    batches = by_length(sentences, 256)
    with autocast(sentences.ids.device):
        codes = torch.cat([autoencoder.encode(ids[:, :-1]) for _, ids in batches])
    return codes[torch.cat([rows for rows, _ in batches]).argsort()].float()
