"""ViT's job: to say what a picture shows."""

from heedful.checkpoints import ModelFolder
from heedful.checkpoints.config import Config, preparation_of
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend
from heedful.tasks.images import ImageInput, ImageReader, read_image
from heedful.tasks.results import Guess, likeliest, name_of
from heedful.viewer import Attention


class Seer:
    def __init__(self, folder: ModelFolder, spec: Spec, backend: Backend) -> None:
        config, self.backend = Config(folder.folder), backend
        self.labels: dict[str, object] = config.get("id2label", {})
        preparation = preparation_of(folder.folder, "image_processor")
        self.reader = ImageReader(preparation, config.get("image_size", 224), config.get("patch_size", 16))

    def classify(self, image: ImageInput, top: int) -> list[Guess]:
        class_token = self.backend.encode([self.reader.patches(image)])[0][:1]
        best = likeliest(self.backend.logits(class_token)[0], top)
        return [Guess(str(self.labels.get(str(index), f"LABEL_{index}")), chance, index) for chance, index in best]

    def inspect(self, image: ImageInput) -> Attention:
        picture = read_image(image)
        encoder, _, _ = self.backend.attention(self.reader.patches(picture), [])
        assert encoder is not None
        return Attention.of_picture(name_of(image, "A picture"), picture, encoder)
