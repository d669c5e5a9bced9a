version: "3.1"
rules:
  - { rule: greet, steps: [intent: greet, action: utter_menu] }
  - { rule: block, steps: [intent: block_card, action: utter_blocked] }
  - { rule: pay, steps: [intent: pay_bill, action: utter_ask_purpose] }
  - { rule: inform, steps: [intent: inform, action: utter_paid] }
  - { rule: chitchat, steps: [intent: chitchat, action: utter_chitchat] }
  - { rule: off topic, steps: [intent: nlu_fallback, action: utter_sorry] }
