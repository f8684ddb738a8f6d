# An English matrix test: "Peter kept two green toys". The numbers are phonemes per word.
slots:
  - name: name
    keyword: true
    words: {alan: 4, doris: 5, kathy: 4, lucy: 4, nina: 4, peter: 4, rachel: 5, steven: 6, thomas: 5, william: 6}
  - name: verb
    keyword: true
    words: {brought: 4, gives: 4, got: 3, has: 3, kept: 4, ordered: 5, prefers: 6, sees: 3, sold: 4, wants: 5}
  - name: number
    keyword: true
    words: {two: 2, three: 3, four: 3, seven: 5, eight: 2, nine: 3, twelve: 5, fifteen: 6, nineteen: 6, sixty: 6}
  - name: adjective
    keyword: true
    words: {cheap: 3, dark: 4, green: 4, heavy: 4, large: 4, old: 3, pretty: 5, red: 3, small: 4, white: 3}
  - name: object
    keyword: true
    words: {chairs: 4, desks: 5, flowers: 5, houses: 5, rings: 4, sofas: 5, spoons: 5, tables: 6, toys: 3, windows: 6}
