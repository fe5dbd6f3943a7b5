"""An oware variant. The rules are pure functions over a ring of pits."""
import json

YOU, RIVAL = 0, 1


def dice(seed):
    while True:
        seed = (seed * 1664525 + 1013904223) % 2**32
        yield seed >> 16


def row(board, side):
    half = len(board) // 2
    return range(side * half, (side + 1) * half)


def total(board, side):
    return sum(board[i] for i in row(board, side))


def sow(board, start):
    after = list(board)
    hand = after[start]
    after[start] = 0
    pit = start
    while hand:
        pit = (pit + 1) % len(after)
        if pit != start:
            after[pit] += 1
            hand -= 1
    return after, pit


def play(board, side, start):
    after, pit = sow(board, start)
    chain = []
    while pit in row(after, 1 - side) and after[pit] in (2, 3):
        chain.append(pit)
        pit -= 1
    taken = sum(after[i] for i in chain)
    if taken == total(after, 1 - side):
        return after, 0
    return [0 if i in chain else n for i, n in enumerate(after)], taken


def legal(board, side):
    moves = [i for i in row(board, side) if board[i]]
    if total(board, 1 - side) == 0:
        return [i for i in moves if total(sow(board, i)[0], 1 - side)]
    return moves


def merit(board, move, style):
    after, taken = play(board, RIVAL, move)
    if style == "wary":
        replies = [play(after, YOU, i)[1] for i in legal(after, YOU)]
        return taken - max(replies, default=0)
    if style == "hoarder":
        return 2 * taken + total(after, RIVAL) // 3
    return taken


class Game:
    def load(self, program):
        self.config = json.loads(program)

    def reset(self, seed):
        self.dice = dice(seed)
        self.board = [self.config["seeds"]] * (2 * self.config["pits"])
        self.goal = sum(self.board) // 2
        styles = self.config["rivals"]
        self.style = styles[next(self.dice) % len(styles)]
        self.stores = [0, 0]
        self.best = [0, 0]
        self.round = 0
        self.dry = 0
        self.reply = -1
        self.can_turn = True
        self.ending = None

    def observe(self):
        offered = []
        if not self.ending:
            offered = [f"sow{i}" for i in legal(self.board, YOU)]
            if self.can_turn and self.stores[RIVAL] - self.stores[YOU] >= 5:
                offered.append("turn")
        return {
            "vars": {
                "south": [self.board[i] for i in row(self.board, YOU)],
                "north": [self.board[i] for i in row(self.board, RIVAL)],
                "stores": list(self.stores),
                "bestHaul": list(self.best),
                "rival": self.style,
                "lastReply": self.reply,
                "round": self.round,
                "dryMoves": self.dry,
                "canTurn": self.can_turn,
            },
            "offered": offered,
            "ending": self.ending,
        }

    def move(self, side, pit):
        self.board, taken = play(self.board, side, pit)
        self.stores[side] += taken
        self.best[side] = max(self.best[side], taken)
        self.dry = 0 if taken else self.dry + 1

    def settle(self, to_move):
        decided = max(self.stores) > self.goal
        stale = self.dry >= 24 or self.round >= self.config["rounds"]
        if not decided and not stale and legal(self.board, to_move):
            return False
        if not decided:
            for side in (YOU, RIVAL):
                self.stores[side] += total(self.board, side)
            self.board = [0] * len(self.board)
        lead = self.stores[YOU] - self.stores[RIVAL]
        self.ending = "won" if lead > 0 else "lost" if lead < 0 else "drawn"
        return True

    def choose(self, choice):
        if choice == "turn":
            half = self.config["pits"]
            self.board = self.board[half:] + self.board[:half]
            self.can_turn = False
        else:
            self.move(YOU, int(choice[3:]))
        if self.settle(RIVAL):
            return
        moves = legal(self.board, RIVAL)
        if next(self.dice) % 3 == 0:
            pit = moves[next(self.dice) % len(moves)]
        else:
            pit = max(moves, key=lambda m: merit(self.board, m, self.style))
        self.reply = pit - self.config["pits"]
        self.move(RIVAL, pit)
        self.round += 1
        self.settle(YOU)
