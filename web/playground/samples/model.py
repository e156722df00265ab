import numpy as np

import onnx_wgsl as ow
from onnx_wgsl.demo import MODEL

# A URL works too. Files opened in the Model tab are in models/.
session = await ow.InferenceSession.create(MODEL)
print(session)

picture = np.full((1, 3, 40, 40), 128, np.uint8)
(enlarged,) = await session.run_async(None, {"picture": picture})
print(enlarged.shape, enlarged.mean())
