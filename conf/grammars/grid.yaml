# GRID sentences: "bin blue at f two now". The numbers are phonemes per word, as the CHiME reference
# system counts them; they set the length of each word's model.
slots:
  - name: command
    words: {bin: 3, lay: 3, place: 3, set: 3}
  - name: colour
    words: {blue: 3, green: 3, red: 3, white: 3}
  - name: preposition
    words: {at: 2, by: 2, in: 2, with: 3}
  - name: letter
    keyword: true
    words: {a: 2, b: 2, c: 2, d: 2, e: 2, f: 2, g: 2, h: 2, i: 2, j: 2, k: 2, l: 2, m: 2,
            n: 2, o: 2, p: 2, q: 2, r: 2, s: 2, t: 2, u: 2, v: 2, x: 2, y: 2, z: 2}
  - name: digit
    keyword: true
    words: {zero: 4, one: 2, two: 2, three: 2, four: 3, five: 3, six: 3, seven: 5, eight: 2, nine: 3}
  - name: adverb
    words: {again: 4, now: 3, please: 3, soon: 3}
