"""The latent model and two of its losses, in a loop of your own."""

from typing import Any

import jax
import optax

from stylejax import losses, models

CONTEXTS = ["how are you?", "where is the dog?", "is it raining?"]
RESPONSES = ["fine, thanks.", "in the garden.", "yes, take a coat."]
STYLISTIC = ["pray, sit down.", "a singular affair.", "i fancy not."]

words = models.Vocabulary.fit(CONTEXTS + RESPONSES + STYLISTIC, size=100)
contexts, responses, stylistic = (
    words.encode_sentences(texts, length=8) for texts in (CONTEXTS, RESPONSES, STYLISTIC)
)
model = models.LatentModel(len(words), embedding_size=16, width=32, layers=1, cell="gru")
optimiser = optax.adam(0.02)


def loss(params: Any) -> jax.Array:
    bound: Any = model.bind(params)
    latents = bound.encode_context(contexts)
    diluted = losses.dilute(content=latents[:, :-4], style=latents[:, -4:])
    fusion = losses.fusion(latents, *map(bound.encode_sentence, (responses, stylistic)))
    return -bound.log_likelihood(diluted, responses).mean() + 0.1 * fusion


@jax.jit
def update(params: Any, state: optax.OptState) -> tuple[Any, optax.OptState]:
    changes, state = optimiser.update(jax.grad(loss)(params), state)
    return optax.apply_updates(params, changes), state


params = jax.jit(model.init)(jax.random.key(0), responses)
state = optimiser.init(params)
for _ in range(100):
    params, state = update(params, state)
