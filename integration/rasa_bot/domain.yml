version: "3.1"
intents: [greet, block_card, pay_bill, inform, chitchat]
entities: [day]
responses:
  utter_menu:
    - text: Hello.
      buttons:
        - { title: I want to pay a bill, payload: /pay_bill }
  utter_blocked: [text: Blocked.]
  utter_ask_purpose: [text: "What is the payment for?"]
  utter_paid: [text: Paid.]
  utter_chitchat: [text: I know no jokes.]
  utter_sorry: [text: Banking only.]
