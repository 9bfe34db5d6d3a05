pragma solidity 0.8.39;

import {Post, Stake, Total, Withdrawal} from "../src/Messages.sol";
import {Base} from "./Base.sol";

/// A model of an honest chain with three accounts, whose calls come in any order. Account `a` is address 1000 + a.
contract SolvencyTest is Base {
    uint64 private constant ACCOUNTS = 3;

    struct Deposit {
        uint64 number;
        uint64 account;
        uint128 amount;
    }

    struct Cut {
        uint64 events;
        uint256 deposits;
        uint256 withdrawals;
        uint128[ACCOUNTS] equity;
        uint128[ACCOUNTS] withdrawn;
    }

    struct Target {
        address addr;
        bytes4[] selectors;
    }

    Deposit[] private deposited;
    Withdrawal[] private asked;
    Cut[] private cuts;
    Cut private state;
    uint256 private total;

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(this);
    }

    function targetSelectors() external view returns (Target[] memory targets) {
        bytes4[8] memory moves = [
            this.payIn.selector,
            this.credit.selector,
            this.trade.selector,
            this.withdraw.selector,
            this.cut.selector,
            this.challenge.selector,
            this.claim.selector,
            this.wait.selector
        ];
        targets = new Target[](1);
        targets[0] = Target({addr: address(this), selectors: new bytes4[](moves.length)});
        for (uint256 i; i < moves.length; ++i) {
            targets[0].selectors[i] = moves[i];
        }
    }

    function payIn(uint64 account, uint32 some) external {
        if (bridge.paused()) return;
        uint128 amount = uint128(some) + 1;
        account %= ACCOUNTS;
        deposited.push(Deposit({number: deposit(home(account), amount), account: account, amount: amount}));
        total += amount;
    }

    function credit() external {
        if (state.deposits == deposited.length) return;
        Deposit memory next = deposited[state.deposits++];
        state.events = next.number;
        state.equity[next.account] += next.amount;
    }

    function trade(uint64 from, uint64 to, uint128 amount) external {
        amount %= state.equity[from % ACCOUNTS] + 1;
        state.equity[from % ACCOUNTS] -= amount;
        state.equity[to % ACCOUNTS] += amount;
    }

    function withdraw(uint64 account, uint128 amount) external {
        account %= ACCOUNTS;
        amount %= state.equity[account] + 1;
        if (amount == 0) return;
        state.equity[account] -= amount;
        state.withdrawn[account] += amount;
        asked.push(Withdrawal(uint64(++state.withdrawals), account, address(token), amount, home(account)));
    }

    function cut() external {
        cuts.push(state);
        propose(postOf(uint64(cuts.length)));
    }

    function challenge(uint64 number, uint8 how) external {
        if (cuts.length == 0) return;
        Post memory post = postOf(number % uint64(cuts.length) + 1);
        bytes32 id = bridge.idOf(post);
        if (how % 4 == 0) veto(id, how % 5);
        if (how % 4 == 1 && post.number > anchorNumber()) voteToKill(id, 0, 3);
        if (how % 4 == 2) try bridge.proposePost(post, signed(id, 5)) {} catch {}
        if (how % 32 != 3) return;
        pause(0);
        bridge.unpause(unpausing(bridge.pauses()));
    }

    function claim(uint64 number, uint256 index) external {
        if (anchorNumber() == 0) return;
        number = number % 2 == 0 ? anchorNumber() : number % uint64(cuts.length) + 1;
        if (cuts[number - 1].withdrawals == 0) return;
        index %= cuts[number - 1].withdrawals;
        (, bytes32[] memory proof) = treeOf(withdrawalLeaves(number), index);
        try bridge.claim(postOf(number), asked[index], proof) {} catch {}
    }

    function wait(uint16 time) external {
        skip(time);
    }

    function invariant_NoAccountIsPaidMoreThanAMaturePostHasDebited() public view {
        uint64 number = anchorNumber();
        uint256 paid;
        for (uint64 account; account < ACCOUNTS; ++account) {
            paid += token.balanceOf(home(account));
            VM.assertEq(token.balanceOf(home(account)), bridge.paid(account, address(token)));
            VM.assertLe(token.balanceOf(home(account)), number == 0 ? 0 : cuts[number - 1].withdrawn[account]);
        }
        VM.assertEq(token.balanceOf(address(bridge)) + paid, total);
    }

    /// Wherever the operators stop, escape leaves each with exactly its due, and the contract empty.
    function afterInvariant() public {
        skip(15 days);
        uint64 number = anchorNumber();
        bridge.enterEscape(number == 0 ? emptyPost(0) : postOf(number));
        uint256[ACCOUNTS] memory due;
        for (uint64 account; number != 0 && account < ACCOUNTS; ++account) {
            (, bytes32[] memory proof) = treeOf(stakeLeaves(number), account);
            bridge.escapeClaim(stakeOf(number, account), proof);
            due[account] = cuts[number - 1].equity[account] + cuts[number - 1].withdrawn[account];
        }
        for (uint256 i; i < deposited.length; ++i) {
            Deposit memory one = deposited[i];
            if (number == 0 || i >= cuts[number - 1].deposits) due[one.account] += one.amount;
            try bridge.refundDeposit(one.number, home(one.account), address(token), one.amount) {} catch {}
        }
        for (uint64 account; account < ACCOUNTS; ++account) {
            VM.assertEq(token.balanceOf(home(account)), due[account]);
        }
        VM.assertEq(token.balanceOf(address(bridge)), 0);
    }

    function postOf(uint64 number) private view returns (Post memory post) {
        Cut memory one = cuts[number - 1];
        (post.number, post.events) = (number, one.events);
        (post.escapeRoot,) = treeOf(stakeLeaves(number), 0);
        (post.withdrawalRoot,) = treeOf(withdrawalLeaves(number), 0);
        post.totals = new Total[](1);
        post.totals[0] = Total(address(token), one.withdrawn[0] + one.withdrawn[1] + one.withdrawn[2]);
    }

    function stakeOf(uint64 number, uint64 account) private view returns (Stake memory) {
        Cut storage one = cuts[number - 1];
        return Stake(account, address(token), home(account), one.equity[account], one.withdrawn[account]);
    }

    function stakeLeaves(uint64 number) private view returns (bytes32[] memory leaves) {
        leaves = new bytes32[](ACCOUNTS);
        for (uint64 account; account < ACCOUNTS; ++account) {
            leaves[account] = leafOf(abi.encode(stakeOf(number, account)));
        }
    }

    function withdrawalLeaves(uint64 number) private view returns (bytes32[] memory leaves) {
        leaves = new bytes32[](cuts[number - 1].withdrawals);
        for (uint256 i; i < leaves.length; ++i) {
            leaves[i] = leafOf(abi.encode(asked[i]));
        }
    }

    function home(uint64 account) private pure returns (address) {
        return address(uint160(1000 + account));
    }
}
