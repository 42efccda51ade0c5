"""Which split of Colors in Context (Monroe, Hawkins, Goodman and Potts 2017) a game is in.

The published split cuts the authors' file at two games, which a sorted copy no longer shows.
"""

import base64
import hashlib

import numpy as np

from rsajax.data.rounds import SPLITS
from rsajax.data.splits import MIN_ROUNDS

# Four characters a game: the start of the SHA-256 of its name, in Base64.
_GAMES = {
    "train": (
        "+MeV+UPr+ig0+z3L01mW09Ik0CWF0GtR0N8v0WQX0Wip0dFL10MV113j18LV1Q791nJ/1pok2BPd2UFR2X1A31my"
        "3Dnn3Npa3iXN3sq83yJZ44Uu4BPg4K464R+a4WjC4yQ+51uq56c85EXf5T6G5qrY5uVw5wbh68zS6Ovx6PVl6Szm"
        "6T3i6YfC6bA36jcP6uDG7PGS7RIl7b1d7cm77p//7tWE7tYE7ufN8Asg8CI78EEe8FGA8NIJ8OP+8Wpk8af68fDq"
        "8jR98xfN93j9967s9DjJ9X5y9cUYA+9cA17iA3dXAFU+Ae96Aqv0AtvWBKr0BnlqC2ImChioCk29CxR2D7nJDw5D"
        "DwQzEJVaEJtZEPq5EaTuEcevEhzJEw3vFgpVFiTQFytSG+RAG4QRGJLQGb4qGkYpGmL9H4PhHe2cI52WI7EHIC/K"
        "ID2yITGjJ3VxJ6sIJHlkJK0WJkQ0K/XEK718KOk6LXr5LlXyM2kTMTj0MW9eMlkZMpoiN7n5NK9hNW+mNZ1aNbNo"
        "OCp0OJ+yOKZWOUtNOVaKOim/P4yoPDbjPKqAPNDJPYayPZdmPk6yQ27HQCfJQDiTQE01QMzjR/NJR0uhRQ3FRWVI"
        "RoA+RobdS8QESFn6SGX0SaMpSb2fT/J+T0zgT3OQT8mfTFaJTdr+TfIJTrF2TsVPU+yqUDYvUGTOUHtfUdggUr2g"
        "VWRZVbIvWKcVWQRqWSjkWpqYWup6XLeAXPizXnX8XunIYEUoYkoeYwRpYwtZZ0R/ZBsBZFXDZVZuZcuIZwL4Zzrm"
        "aFUKaGaYaYY2aer5bCwnbYuLbo3Sc7O7cDDwcxYAdAfhdaisdj28dqtZdrYIeLhHeOQHedWTeq5Lesc0f+C0fSTx"
        "fmuDgEEfgOFZgPjcgXCOgrQShCDRhsbqhsqei/4CiNMbiTy/iVeHiotOivwgiw8dj5mljx15k5iAkBdXkD0pkFgD"
        "kv43kzhJlDPJleMxlroJlyv2m+pum7V7mAVCmICyn9nPnG5vnLZBnj6xnv8invzdnyQvnzVBo6efoAsaoJLRoScV"
        "ozXFp/HtpzoWqKrjqQHoqbEPqr95r1YGrFlKrNYArW+Orsu/s0zUsEAMsOUcsfSvsn0NspTJt3pbt4yjtIfztcKH"
        "tj3vtw9bu7cBuBJSuGqIulzsuzc0vUqtvqGcw+2ww3UCwEdowJu5wKukwL+5wijQwkCwwv+0x/ZZx17Fy/PLyJLq"
        "yKM6ycXzyhaDyuOCz4XCzZshzpomztMO"
    ),
    "dev": (
        "+iCv+mDU+owC+uX7/7fx/Ez2/gMn01c/0B9+145p15V+18hO1GMH2+cS2GgN2aCM2cJb2kwu2qUz2t2m3Eo13Hhs"
        "3IaM3Xj43bXU3fGz3qjc3s2p42zR4kmX4xrr501g581B5MaP5X0o6d3X6eKf6nmI7IXq7OYK7Oo37Yd77jUb7zeq"
        "88wb8AN08j8O8uzj9cyd9mML9sXpA7gbACQyAvVxB9CxBU+LBvAsBy5eCM8gCiGRCk6fClDLCpVbD9eFDJH2DLf0"
        "DSMZDjnmDwoJEBe4EM0kESMXEf7EEoSBEobQF+zxF3qxFFXoFMc8FX1/FZTSFmc2FnHJFxdnFy23G4HvGQbJGvzU"
        "HCVCHG9eHOsdHaghHfgZHl9eHwvPI9fMIKWyIcDfIuCfJ0AYJHi0JIaCJQObJWjdJbJUJeHzJhPmJhd6JhlrJjxo"
        "JuE7JzzfKO5rKQzjL3SBLQV5LRwgLUMjLgYCLiVoLiXmLpRXM7qxMCbRMDOdMLq5MYGLMqN8MusbN60iNDGKNWeY"
        "NiKFOdvNPDMOPJLVPcU/PewaPf/BPgtfPl7CPlxWR4AuR7aERLMVRfxLS2MvSPP4SoHWSqGZStx8T73nTTaeTl7K"
        "UA7yUAIQUSIoUeGMUjYIUl0jVA/aVGv3VR/5Vb6JWD+AWJbQWMizX6urXLYBXijfXws9Ygl4YwQvZ/VsZ7cgZNPz"
        "ZcZKZk6Xa14aajpLb6kMbFntbMPmbUEXbqboc0rpcDx9cS5scdfGckjqcny5dPvKdQjtdlJmdoNWdoZudrGbeMvK"
        "eTKWejshf+cCf0H9f2JSfC/1fWBxfs3HftpegIDzgOI4gYAvgdxcgpk7gwEjhXKHhje6iDXriExeiyRkj29yjUFP"
        "kB7TkCPNkaxjl2+ll779l9belMBGlS+BlT0klhlRljF3m9P9mFJKmHKCmfNrmtvFnDrpnLPcnoImnp+4nr0ao7Hi"
        "oRvWowJFp/Ymp0AGp6YLpFIKpKJrpKj9pQn4pWmmpmHKpn4ApsTmpt6jpwUPq+uNq/6NqB78qCBGqdfMqrZhr/KW"
        "rHhPradarhuRrwP2s/Mms4x4sHIJsft6smjpsoM5ssDrstEVtNpCtP31tlJ0trDXtvmuu/mKu6Cbu6qFu9GEuCOK"
        "ucplupT/v9JxvZUtviBjviD7vyPWw4Y7w5pEwA/8wdW7whazwqP7x30ix5bZx6zjxMgBxUinxbZJxwJgxy9YyGJd"
        "yP1xydluyiK7yyMCz/RMz30pzDMizOKWzmBS"
    ),
    "test": (
        "+2Xi+BUN+GzG+KW4+rfn/624/ETv/FPZ/PDT/VYj/d/c0K+R0OJ60dFH0n0X0sXg0yeh12JU17lX1Odq2+t22SjW"
        "2UYz3VAR3Wn33nMZ3pLr3qNs4Bvm4QGn4iTX4uKY4uL758Rz5LzF5ZEy5bQB5isx5yFX6+xP6AP+6Erl6Mqn6c9p"
        "6cmY6dqU870E8CCy8OC28gx48hes9/GL9NIZ9Pdb9l9g9ohI9uLf9vvbAzhQBXevBhZpBpWvBvghCDvnCNyeCmnr"
        "CnJQCobJCwOPDPGLDdDsDjaRE/EGER5eETaGEVN/EXb8EamlEzSEF1gPFICgFPasFfftFiwqFlgXG0F5G4GrGEUI"
        "GamOGau9Gg/7HH0OHHL/HMvKHOjwI1EhI6FBIAOcIBAeIHhmIKv8IPJCITIvIdGyIevQIpZ4IpZhJ+TDJ/4cJ31A"
        "JmVmJzrzKEMpKUrYKYMaKZRhKbuUKdrhKscELNTrLcQaLfnALmZmLw6tM+9JMmZHMxTxND/nNNirNc4ONoggNtaJ"
        "O0sTO5WQO8jGOAF4OIjuOIzAOJIjOSoYOTNjOTVUOiJzOkt0OvguP5LvPQ6vPWOTPnJCPxqfQ4bvQGJiQP2EQg4Z"
        "QzsNR9ZERQW9Rdq3RgwmS3+US6VKS8SmSBzqSL8MSLpPTdd+TjhgTn1wU8LqU9XwUARFUW26UlSzUq0wUxfBV0PX"
        "V20qV4aKVWJLVygmWR2JWqVtWuPXX4CIXMRcXVYtXqofY11fYEOHZDG9ZQH2ZVuhZjQYZnX6ZtACa2uDaCCyaVy8"
        "aXJ9abWEbMo2bjENbmKubt/xbyF+cD4tcQDGcYW0ch//d4+NdAU6dNfpdYJ4dbW7e0cre5k+eCdGefWCey1afAc6"
        "fCkgfdJGfenNg0hSgI2SgKkDgT0dgroXgvSNh9t2iJZjiPmqjAlbjiFzjiHPk0XHk9S7kCO4kUTykcu8keSGknsB"
        "lB+2lFT2lO+SlQYAlX0tlZuDlpBJlpGimZNonIcsnKHZncCVnmLdo0KeoHwkoMeCoXmRokuRow9Rp5OFp892pCcX"
        "pMJjpxAbq2nCq3Rtq8uYqOhWqYe5qbpJrkeVrnlas3iEs4zjs92bsE+BsHj0sJ0vsJuJsUIAskt0t281tDN1tK9V"
        "tT9vtb17tr7Xtt55u6fIu6izuXOpuaqsuxcxv3AMvAK2vAUevGosvZ0ow5KHw9W7wCCcwHucwQy7wqFaxYWBxkmc"
        "xuEVxz5yyC+9yOnvzAWxzrY7zvyy"
    ),
}
_SPLIT = {text[at : at + 4]: name for name, text in _GAMES.items() for at in range(0, len(text), 4)}


def published(games: np.ndarray) -> np.ndarray:
    """Each round's published split, with any other games in train.

    It is blank throughout if most games are others, or if they are too lopsided a part to train on.
    """
    known = {game: _SPLIT.get(_code(game)) for game in set(games)}
    split = np.array([known[game] or "train" for game in games], object)
    sizes = np.array([(split == name).sum() for name in SPLITS])
    usable = sizes[0] >= len(games) / 5 and sizes[sizes > 0].min() >= min(
        MIN_ROUNDS, len(games) / 5
    )
    if usable and sizes[1:].any() and 2 * sum(map(bool, known.values())) > len(known):
        return split
    return np.full(len(games), "", object)


def _code(game: str) -> str:
    return base64.b64encode(hashlib.sha256(game.lower().encode()).digest()[:3]).decode()
