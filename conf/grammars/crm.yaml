# The Coordinate Response Measure: "ready baron go to blue five now". The numbers are phonemes per word.
slots:
  - name: ready
    words: {ready: 4}
  - name: callsign
    keyword: true
    words: {charlie: 5, ringo: 5, laker: 4, hopper: 4, arrow: 3, tiger: 4, eagle: 4, baron: 5}
  - name: go
    words: {go: 2}
  - name: to
    words: {to: 2}
  - name: colour
    keyword: true
    words: {blue: 3, red: 3, white: 3, green: 4}
  - name: number
    keyword: true
    words: {one: 3, two: 2, three: 3, four: 3, five: 3, six: 4, seven: 5, eight: 2}
  - name: now
    words: {now: 2}
