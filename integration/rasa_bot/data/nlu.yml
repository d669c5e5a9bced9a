version: "3.1"
nlu:
  - intent: greet
    examples: |
      - hello
      - hello there
      - hi
  - intent: block_card
    examples: |
      - block my card
      - block my card on [monday](day)
      - please block the card on [friday](day)
  - intent: pay_bill
    examples: |
      - I want to pay a bill
      - pay a bill
      - pay my electricity bill
  - intent: inform
    examples: |
      - garden furniture
      - garden plants
      - power tools
      - some tools
  - intent: chitchat
    examples: |
      - any jokes
      - funny jokes
      - know any dog jokes
  - lookup: day
    examples: |
      - monday
      - friday
