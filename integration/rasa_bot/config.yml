recipe: default.v1
assistant_id: teller
language: en
pipeline:
  - name: WhitespaceTokenizer
  - name: RegexEntityExtractor
  - name: CountVectorsFeaturizer
  - name: LogisticRegressionClassifier
  - name: rasa_component.ScopeCheck
    keep_intents: [chitchat]
    timeout: 30
policies:
  - name: RulePolicy
