pragma solidity 0.8.39;

import {Bridge} from "../src/Bridge.sol";
import {Council} from "../src/Council.sol";
import {Post, Withdrawal} from "../src/Messages.sol";
import {Base} from "./Base.sol";

contract ClaimsTest is Base {
    function setUp() public override {
        super.setUp();
        deposit(BOB, 10_000);
    }

    function refuses(bytes4 why, Post memory post, Withdrawal memory one) private {
        VM.expectRevert(why);
        bridge.claim(post, one, none());
    }

    function test_Ruling30_OnlyAPostThatOutlivedItsChallengePays() public {
        Withdrawal memory one = withdrawal(1, 400);
        Post memory post = postWith(1, one);
        refuses(Council.NotMature.selector, post, one);
        propose(post);
        skip(CHALLENGE - 1);
        refuses(Council.NotMature.selector, post, one);
        skip(1);
        bridge.claim(post, one, none());
        VM.assertEq(token.balanceOf(ALICE), 400);
    }

    function test_Ruling30_AWithdrawalThatWasCancelledBeforeTheCutCannotBeClaimed() public {
        Post memory post = postWith(1, withdrawal(2, 400));
        mature(post);
        refuses(Bridge.BadProof.selector, post, withdrawal(1, 400));
    }

    function testFuzz_NoFieldOfAWithdrawalCanBeChanged(uint8 field, uint64 change) public {
        Withdrawal memory one = withdrawal(1, 400);
        Post memory post = postWith(1, one);
        mature(post);
        change |= 1;
        if (field % 5 == 0) one.id ^= change;
        if (field % 5 == 1) one.account ^= change;
        if (field % 5 == 2) one.token = address(uint160(one.token) ^ change);
        if (field % 5 == 3) one.amount ^= change;
        if (field % 5 == 4) one.recipient = address(uint160(one.recipient) ^ change);
        refuses(Bridge.BadProof.selector, post, one);
    }

    function test_Ruling31_AnIdIsPaidOnceWhateverPostsHaveIt() public {
        Withdrawal memory one = withdrawal(1, 400);
        (Post memory first, Post memory second) = (postWith(1, one), postWith(2, one));
        mature(first);
        mature(second);
        bridge.claim(second, one, none());
        refuses(Bridge.AlreadyPaid.selector, first, one);
        refuses(Bridge.AlreadyPaid.selector, second, one);
        VM.assertEq(bridge.paid(1, address(token)), 400);
    }

    function test_Ruling32_AKilledPostsWithdrawalsGoIntoALaterOne() public {
        Withdrawal memory one = withdrawal(1, 400);
        (Post memory first, Post memory second) = (postWith(1, one), postWith(2, one));
        voteToKill(propose(first), 0, 3);
        mature(second);
        refuses(Council.NotMature.selector, first, one);
        VM.assertEq(bridge.claim(second, one, none()), 400);
    }

    function test_Ruling32_APauseStopsDepositsAndClaims() public {
        Withdrawal memory one = withdrawal(1, 400);
        Post memory post = postWith(1, one);
        mature(post);
        pause(3);
        refuses(Bridge.IsPaused.selector, post, one);
        VM.expectRevert(Bridge.IsPaused.selector);
        bridge.deposit(address(token), 1, Bridge.OwnerKind.Ethereum, bytes32(uint256(1)));
        bridge.unpause(unpausing(1));
        skip(24 hours - 1);
        refuses(Bridge.IsPaused.selector, post, one);
        skip(1);
        VM.assertEq(bridge.claim(post, one, none()), 400);
    }

    function test_Ruling34_APostPaysNoMoreThanItsTotals() public {
        (Withdrawal memory one, Withdrawal memory two) = (withdrawal(1, 400), withdrawal(2, 1));
        Post memory post = postWith(1, one);
        post.withdrawalRoot = join(leafOf(abi.encode(one)), leafOf(abi.encode(two)));
        mature(post);
        bridge.claim(post, one, only(leafOf(abi.encode(two))));
        VM.expectRevert(Bridge.OverPostTotal.selector);
        bridge.claim(post, two, only(leafOf(abi.encode(one))));
    }

    function test_Ruling34_AClaimAboveTheDailyCapIsPaidInParts() public {
        Withdrawal memory one = withdrawal(1, 2000);
        Post memory post = postWith(1, one);
        mature(post);
        VM.assertEq(bridge.claim(post, one, none()), 1000);
        skip(24 hours - 1);
        refuses(Bridge.DailyCapReached.selector, post, one);
        skip(1);
        VM.assertEq(bridge.claim(post, one, none()), 900);
        VM.assertEq(bridge.events(), 1);
        skip(24 hours);
        VM.assertEq(bridge.claim(post, one, none()), 100);
        VM.assertEq(bridge.events(), 2);
        refuses(Bridge.AlreadyPaid.selector, post, one);
    }

    function testFuzz_No24HoursSeeMoreThanATenthLeave(uint16[16] calldata waits, uint8[16] calldata sizes) public {
        uint256[16] memory times;
        uint256[17] memory held;
        held[0] = 10_000;
        for (uint64 i; i < 16; ++i) {
            Withdrawal memory one = withdrawal(i, uint128(sizes[i]) * 4 + 1);
            Post memory post = postWith(i + 1, one);
            mature(post);
            skip(waits[i] / 4);
            if (bridge.allowance(address(token)) > 0) bridge.claim(post, one, none());
            (times[i], held[i + 1]) = (VM.getBlockTimestamp(), token.balanceOf(address(bridge)));
            for (uint256 first; first <= i; ++first) {
                if (times[i] - times[first] < 24 hours) VM.assertLe(held[first] - held[i + 1], 1000);
            }
        }
        VM.assertLe(held[16], 9999);
    }
}
