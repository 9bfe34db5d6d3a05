pragma solidity 0.8.39;

import {Bridge} from "../src/Bridge.sol";
import {Post, Stake, Withdrawal} from "../src/Messages.sol";
import {Posts} from "../src/Posts.sol";
import {Base} from "./Base.sol";

contract EscapeTest is Base {
    function setUp() public override {
        super.setUp();
        deposit(BOB, 10_000);
    }

    function refuses(bytes4 why, Post memory post) private {
        VM.expectRevert(why);
        bridge.enterEscape(post);
    }

    function escapeAt(Post memory post) private {
        mature(post);
        skip(14 days);
        bridge.enterEscape(post);
    }

    function test_Ruling32_OnlyAMaturePostPutsEscapeOff() public {
        Post memory post = emptyPost(5);
        propose(post);
        skip(CHALLENGE / 2);
        propose(emptyPost(4));
        skip(CHALLENGE / 2 + 13 days);
        veto(propose(emptyPost(6)), 0);
        skip(1 days - 1);
        propose(emptyPost(7));
        refuses(Bridge.TooSoonToEscape.selector, post);
        skip(1);
        refuses(Bridge.NotTheAnchor.selector, emptyPost(4));
        refuses(Bridge.NotTheAnchor.selector, emptyPost(7));
        bridge.enterEscape(post);
        skip(CHALLENGE);
        VM.assertEq(anchorNumber(), 5);
    }

    function test_Ruling32_APostThatNobodyHasSettledCountsAllTheSame() public {
        Post memory first = emptyPost(1);
        mature(first);
        for (uint64 number = 2; number < 200; ++number) {
            propose(emptyPost(number));
        }
        Post memory last = emptyPost(200);
        mature(last);
        skip(14 days);
        refuses(Posts.PostsUnsettled.selector, first);
        bridge.settle(100);
        refuses(Bridge.NotTheAnchor.selector, first);
        bridge.enterEscape(last);
    }

    function test_Ruling32_APauseDoesNotStopEscape() public {
        pause(0);
        Stake memory own = stake(10_000, 0);
        escapeAt(postWith(1, own));
        VM.assertEq(bridge.escapeClaim(own, none()), 10_000);
    }

    function testFuzz_Ruling31_EscapePaysEquityAndWithdrawnLessPaid(uint16 size, bool claims) public {
        uint128 amount = size % 10_000 + 1;
        Withdrawal memory one = withdrawal(1, amount);
        Stake memory own = stake(10_000 - amount, amount);
        Post memory post = postWith(1, one);
        post.escapeRoot = leafOf(abi.encode(own));
        mature(post);
        if (claims) bridge.claim(post, one, none());
        VM.expectRevert(Bridge.NotEscaping.selector);
        bridge.escapeClaim(own, none());
        skip(14 days);
        bridge.enterEscape(post);

        VM.expectRevert(Posts.Escaping.selector);
        bridge.claim(post, one, none());
        bridge.escapeClaim(own, none());
        VM.expectRevert(Bridge.AlreadyPaid.selector);
        bridge.escapeClaim(own, none());
        VM.assertEq(token.balanceOf(ALICE), 10_000);
    }

    function test_EscapeIsForGood() public {
        Post memory post = emptyPost(1);
        bytes32 id = bridge.idOf(post);
        escapeAt(post);
        refuses(Posts.Escaping.selector, post);
        VM.expectRevert(Posts.Escaping.selector);
        bridge.proposePost(post, signed(id, 5));
        VM.expectRevert(Posts.Escaping.selector);
        voteToKill(id, 0, 1);
        VM.expectRevert(Posts.Escaping.selector);
        bridge.deposit(address(token), 1, Bridge.OwnerKind.Ethereum, bytes32(uint256(1)));
    }

    function test_Ruling33_EscapePaysOnlyTheExitInTheLeaf() public {
        Stake memory own = stake(10_000, 0);
        escapeAt(postWith(1, own));
        own.exit = BOB;
        VM.expectRevert(Bridge.BadProof.selector);
        bridge.escapeClaim(own, none());
        VM.prank(BOB);
        bridge.escapeClaim(stake(10_000, 0), none());
        VM.assertEq(token.balanceOf(ALICE), 10_000);
    }

    function test_Ruling33_AnAccountWithNoExitReturnsToEachSender() public {
        (Stake memory alices, Stake memory bobs) = (stake(3000, 0), stake(7000, 0));
        bobs.exit = BOB;
        Post memory post = emptyPost(1);
        post.escapeRoot = join(leafOf(abi.encode(alices)), leafOf(abi.encode(bobs)));
        escapeAt(post);
        bridge.escapeClaim(alices, only(leafOf(abi.encode(bobs))));
        bridge.escapeClaim(bobs, only(leafOf(abi.encode(alices))));
        VM.assertEq(token.balanceOf(ALICE), 3000);
        VM.assertEq(token.balanceOf(BOB), 7000);
    }

    function test_OnlyADepositAfterThePostIsRefundedAndOnlyOnce() public {
        Post memory post = emptyPost(1);
        uint64 late = deposit(ALICE, 70);
        VM.expectRevert(Bridge.NotEscaping.selector);
        bridge.refundDeposit(late, ALICE, address(token), 70);
        escapeAt(post);
        VM.expectRevert(Bridge.NotRefundable.selector);
        bridge.refundDeposit(1, BOB, address(token), 10_000);
        VM.expectRevert(Bridge.NotRefundable.selector);
        bridge.refundDeposit(late, BOB, address(token), 70);
        VM.expectRevert(Bridge.NotRefundable.selector);
        bridge.refundDeposit(late, ALICE, address(token), 71);
        bridge.refundDeposit(late, ALICE, address(token), 70);
        VM.expectRevert(Bridge.NotRefundable.selector);
        bridge.refundDeposit(late, ALICE, address(token), 70);
        VM.assertEq(token.balanceOf(ALICE), 70);
    }

    function test_WithNoPostEveryDepositIsRefunded() public {
        Post memory unread = postWith(1, stake(10_000, 0));
        skip(14 days - 1);
        refuses(Bridge.TooSoonToEscape.selector, unread);
        skip(1);
        bridge.enterEscape(unread);
        Stake memory own = stake(10_000, 0);
        VM.expectRevert(Bridge.BadProof.selector);
        bridge.escapeClaim(own, none());
        bridge.refundDeposit(1, BOB, address(token), 10_000);
        VM.assertEq(token.balanceOf(BOB), 10_000);
    }
}
