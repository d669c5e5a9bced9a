"""The paper's Tables 2, 3 and 4: AUROC, AUPR, FPR95 and FPR90 on CLINC, SNIPS and FB-Multi."""

_ROWS = """
classifier      IDC-MSP        92.83 98.30 38.3 20.6  91.96 98.78 47.8 22.6  93.69 99.01 29.2 11.5
bert-msp        BERT-MSP       93.73 98.18 22.9 14.7  92.52 98.85 47.3 24.2  84.97 97.65 77.4 53.0
entropy-score   IDC-Entropy    93.98 98.55 27.1 16.2  92.10 98.79 45.7 22.6  93.87 99.03 30.2 11.0
kl-score        IDC-KL         94.12 98.54 24.9 13.4  94.09 99.10 32.3 14.5  94.71 99.18 30.0 14.5
bert-euclid     BERT-Euclid    95.70 98.89 17.4 10.0  96.63 99.47 11.3  3.8  98.07 99.69 24.7 19.4
bert-maha       BERT-Maha      94.41 98.56 24.0 13.4  94.48 99.17 26.9  8.1  89.41 98.42 66.1 42.8
discriminator   GAN-DIS        53.04 84.11 94.6 89.5  68.31 92.64 81.7 73.1  70.88 97.47 88.0 72.3
reconstruction  Reconstruction 83.40 95.97 71.5 54.8  69.69 94.00 84.4 73.7  59.97 96.79 94.0 89.2
no-nouns        Del-N          91.86 97.82 30.1 21.1  94.78 99.20 25.3 14.0  90.66 98.34 40.1 22.4
no-verbs        Del-V          93.77 98.38 26.0 14.8  74.78 95.77 91.4 80.1  92.70 98.85 36.9 15.7
predecessor     Zheng-et-al.   88.87 97.29 53.9 30.6
seq-gan         Seq-GAN        91.24 97.79 26.1 19.3
as-printed      ODC-as-printed 96.17 99.09 16.8  8.9  98.74 99.83  4.3  1.8  98.15 99.71  5.8  3.2
gan             gan            96.17 99.09 16.8  8.9  98.74 99.83  4.3  1.8  98.15 99.71  5.8  3.2
"""
NAMES = {row.split()[0]: row.split()[1] for row in _ROWS.strip().splitlines()}
FIGURES = {row.split()[0]: row.split()[2:] for row in _ROWS.strip().splitlines()}

# Table 6: all parameters, those that predict, training time and prediction time.
COSTS = {
    "classifier": ["2.24M", "2.24M", "18 s", "0.90 s"],
    "bert-msp": ["110M", "110M", "140 s", "2.48 s"],
    "bert-euclid": ["110M", "110M", "140 s", "720 s"],
    "bert-maha": ["110M", "110M", "140 s", "2,700 s"],
    "discriminator": ["1.80M", "0.72M", "103 s", "0.28 s"],
    "reconstruction": ["9.06M", "9.06M", "218 s", "0.94 s"],
    "gan": ["15.34M", "2.24M", "687 s", "0.93 s"],
}
