"""Two classifiers from outside the project, at scikit-learn's defaults."""

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

forest = RandomForestClassifier(n_jobs=-1)
logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
