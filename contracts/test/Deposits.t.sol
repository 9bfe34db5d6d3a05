pragma solidity 0.8.39;

import {Bridge} from "../src/Bridge.sol";
import {Council} from "../src/Council.sol";
import {TestToken} from "../src/TestToken.sol";
import {ReentrancyGuardTransient} from "@openzeppelin/contracts/utils/ReentrancyGuardTransient.sol";
import {Base} from "./Base.sol";

contract TaxedToken is TestToken("TAX", 6) {
    function transferFrom(address from, address to, uint256 amount) public override returns (bool) {
        _burn(from, amount / 100);
        return super.transferFrom(from, to, amount - amount / 100);
    }
}

/// It deposits again in the middle of a deposit, so that the same tokens would be counted twice.
contract ReentrantToken is TestToken("RE", 6) {
    function transferFrom(address, address to, uint256 amount) public override returns (bool) {
        _mint(to, amount);
        if (amount > 1) Bridge(to).deposit(address(this), 1, Bridge.OwnerKind.Ethereum, bytes32(uint256(1)));
        return true;
    }
}

contract DepositsTest is Base {
    bytes32 private constant KEY = keccak256("an Ed25519 key");

    function test_Ruling34_OnlyListedTokensAreTaken() public {
        TestToken other = new TestToken("O", 6);
        other.mint(address(this), 5);
        other.approve(address(bridge), 5);
        VM.expectRevert(Bridge.NotListed.selector);
        bridge.deposit(address(other), 5, Bridge.OwnerKind.Ed25519, KEY);

        bytes32 id = digest("Listing(address token)", abi.encode(other));
        VM.expectRevert(Council.TooFewSignatures.selector);
        bridge.listToken(address(other), signed(id, 3));
        bridge.listToken(address(other), signed(id, 4));
        VM.expectRevert(Bridge.AlreadyListed.selector);
        bridge.listToken(address(other), signed(id, 4));
        bridge.deposit(address(other), 5, Bridge.OwnerKind.Ed25519, KEY);
        VM.assertEq(bridge.events(), 2);
    }

    function testFuzz_Ruling34_WhatArrivedIsCredited(uint96 some) public {
        uint256 amount = uint256(some) + 1;
        token = new TaxedToken();
        bridge = deploy(address(token));
        uint64 number = deposit(ALICE, amount);
        VM.assertTrue(bridge.deposits(number) == keccak256(abi.encode(ALICE, token, amount - amount / 100)));
    }

    function test_ATokenCannotDepositWithinADeposit() public {
        token = new ReentrantToken();
        bridge = deploy(address(token));
        VM.expectRevert(ReentrancyGuardTransient.ReentrancyGuardReentrantCall.selector);
        bridge.deposit(address(token), 5, Bridge.OwnerKind.Ed25519, KEY);
    }

    function test_AnOwnerMustBeOfItsKind() public {
        VM.expectRevert(Bridge.BadOwner.selector);
        bridge.deposit(address(token), 1, Bridge.OwnerKind.Ethereum, KEY);
        VM.expectRevert(Bridge.BadOwner.selector);
        bridge.deposit(address(token), 1, Bridge.OwnerKind.Ethereum, bytes32(bytes20(address(token))));
        VM.expectRevert(Bridge.BadOwner.selector);
        bridge.deposit(address(token), 1, Bridge.OwnerKind.Ed25519, bytes32(uint256(7)));
        VM.expectRevert(Bridge.BadOwner.selector);
        bridge.deposit(address(token), 1, Bridge.OwnerKind.Ethereum, 0);
    }

    function test_AmountsAndNamesHaveLimits() public {
        token.mint(address(this), 2 ** 113);
        token.approve(address(bridge), 2 ** 113);
        VM.expectRevert(Bridge.BadAmount.selector);
        bridge.deposit(address(token), 0, Bridge.OwnerKind.Ed25519, KEY);
        VM.expectRevert(Bridge.NameTooLong.selector);
        bridge.depositNamed(address(token), 1, Bridge.OwnerKind.Ed25519, KEY, string(new bytes(65)));
        bridge.depositNamed(address(token), 2 ** 112, Bridge.OwnerKind.Ed25519, KEY, string(new bytes(64)));
        VM.expectRevert(Bridge.BadAmount.selector);
        bridge.deposit(address(token), 1, Bridge.OwnerKind.Ed25519, KEY);
    }
}
