"""The works that the Methods may cite, by the name under which the text cites them."""

REFERENCES = {
    "DeLong": "DeLong, DeLong and Clarke-Pearson, Biometrics 44 (1988) 837.",
    "Efron": "Efron and Stein, Annals of Statistics 9 (1981) 586.",
    "Graf et": "Graf, Schmoor, Sauerbrei and Schumacher, Statistics in Medicine 18 (1999) 2529.",
    "Harrell": "Harrell et al., JAMA 247 (1982) 2543.",
    "Johnson": "Johnson, Li and Rabinovic, Biostatistics 8 (2007) 118.",
    "Linnet": "Linnet, Statistics in Medicine 6 (1987) 147.",
    "Nadeau": "Nadeau and Bengio, Machine Learning 52 (2003) 239.",
    "Newcombe": "Newcombe, Statistics in Medicine 25 (2006) 559.",
    "Paul et": "Paul, Bair, Hastie and Tibshirani, Annals of Statistics 36 (2008) 1595.",
    "Satterthwaite": "Satterthwaite, Biometrics Bulletin 2 (1946) 110.",
    "Uno et": "Uno et al., Journal of the American Statistical Association 102 (2007) 527.",
    "Wilson": "Wilson, Journal of the American Statistical Association 22 (1927) 209.",
}
